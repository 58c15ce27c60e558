import { isSelected } from '../../../cases/selection.ts';
import { pinnedListing } from '../../../evidence/pins.ts';
import { defineRules, policy, type Rule, type RuleSet } from '../../../judge/define.ts';
import type { Traffic } from '../../../judge/traffic.ts';
import type { Summary } from '../../../model/evidence.ts';
import { arrayOf, childPath, dig, isObject, type Json, type JsonObject, jsonText } from '../../../model/json.ts';
import { MetaKey } from '../../../protocol/constants.ts';
import type { View } from '../../../protocol/view.ts';
import { treesOf } from '../../../schema/validity.ts';
import type { Hit, Server, Tool } from '../hosts/limit.ts';
import { type Effect, HOSTS, type Host, type Restriction } from '../hosts/table.ts';

const CHARACTERS_PER_TOKEN = 4;
const NAMES_SHOWN = 5;
const WORDS: Record<Effect, string> = {
  refused: 'refuses the whole tool list',
  dropped: 'loses the tool',
  altered: 'silently alters the tool',
};

type Row = Restriction & { id: string; host: Host };

const rowsOf = (name: string): Row[] => {
  const host = HOSTS[name];
  return host ? Object.entries(host.rows).map(([key, row]) => ({ ...row, id: `hosts.${name}-${key}`, host })) : [];
};

const outcomeOf = ({ host, effect, when }: Row): string => `${host.title} ${WORDS[effect]}${when ? ` ${when}` : ''}`;

function ruleOf(row: Row): Rule[] {
  const { id, host, effect, limit, source, when, warns } = row;
  const severity = effect === 'altered' || host.modeOf || when || warns ? 'warning' : 'policy';
  const summary = `${host.title} needs ${limit.needs}. Otherwise it ${WORDS[effect]}${when ? ` ${when}` : ''} (${source[1]}).`;
  const statement = { ...policy('', summary, limit.fix, { severity }), clause: source[0] };
  return defineRules({ era: 'both', always: true, needs: '--hosts' }, { [id]: statement });
}

const rules = Object.keys(HOSTS).flatMap(rowsOf).flatMap(ruleOf);

/** Each tool, with the page that lists it and its path there. */
function toolsIn(pages: View[]): Map<Tool, [page: View, path: string]> {
  const tools = new Map<Tool, [View, string]>();
  for (const page of pages)
    for (const [index, descriptor] of arrayOf(page.result?.tools).entries()) {
      if (!isObject(descriptor)) continue;
      const treeOf = (schema: Json | undefined) => (isObject(schema) ? treesOf(schema, page.revision)[0] : undefined);
      const trees = { inputSchema: treeOf(descriptor.inputSchema), outputSchema: treeOf(descriptor.outputSchema) };
      tools.set({ descriptor, name: String(descriptor.name), trees }, [page, `result.tools[${index}]`]);
    }
  return tools;
}

function serverIn({ opening, modernOnly }: Traffic, tools: Tool[]): Server {
  const name = dig(opening?.result?.serverInfo ?? dig(opening?.result, '_meta', MetaKey.serverInfo), 'name');
  return { name: typeof name === 'string' ? name : '', tools, modern: opening?.modern === true, modernOnly };
}

/** What a model is given of the tools, at a usual number of characters to a token. */
function tokensOf(tools: Tool[]): string {
  const given = ({ name, description, inputSchema }: JsonObject) => jsonText({ name, description, inputSchema }).length;
  const tokens = tools.reduce((sum, { descriptor }) => sum + given(descriptor), 0) / CHARACTERS_PER_TOKEN;
  return `about ${Number(Math.ceil(tokens).toPrecision(2))}`;
}

function lineOf(host: Host, found: [Row, Hit[]][], { tools }: Server): string[] {
  const certain = (effect: Effect) => found.flatMap(([row, hits]) => (row.effect === effect && !row.when ? hits : []));
  const names = (hits: Hit[]) => {
    const all = [...new Set(hits.flatMap(({ tool }) => tool?.name ?? []))];
    return (
      all.slice(0, NAMES_SHOWN).join(', ') + (all.length > NAMES_SHOWN ? ` and ${all.length - NAMES_SHOWN} more` : '')
    );
  };
  const [refusals, losses] = [certain('refused'), certain('dropped')];
  if (refusals.length > 0) return [host.title, 'refuses', names(refusals), ''];
  const lost = new Set(losses.map(({ tool }) => tool));
  const tokens = tokensOf(tools.filter((tool) => !lost.has(tool)));
  if (lost.size > 0) return [host.title, 'loses these tools', names(losses), tokens];
  const doubts = found.flatMap(([, hits]) => hits);
  return [host.title, doubts.length > 0 ? 'loads, with warnings' : 'loads', names(doubts), tokens];
}

/** Judges the listed tools by the restrictions of the hosts that `input.hosts` names. */
export const hostRules: RuleSet = {
  rules,
  traffic(traffic, reporter) {
    const names = arrayOf(traffic.input('hosts')).map(String);
    const { recording, opening } = traffic;
    if (names.length === 0 || !opening) return;
    const listing = pinnedListing(traffic.listings);
    const first = listing?.pages[0] ?? opening;
    const selectedIn = (name: string) => rules.some(({ id }) => isSelected(recording.settings, name, id));
    const complete = listing ? listing.complete : traffic.advertises('tools') === false;
    const cause = !complete
      ? 'the tools were not listed in full'
      : !selectedIn(first.exchange.case) && 'the case that lists the tools is skipped';
    // Unless the user left these rules out, failing to apply them must not look like a pass.
    if (cause && selectedIn('')) reporter.stall(first.exchange.case, `the hosts were not all checked: ${cause}`);

    const places = toolsIn(listing?.pages ?? []);
    const server = serverIn(traffic, [...places.keys()]);
    const judge = (row: Row): [Row, Hit[]] => {
      const { id, limit, source } = row;
      const hits = limit.find(server);
      reporter.on(first)(id, true, '');
      for (const { tool, steps, actual = dig(tool?.descriptor, ...steps), fix = limit.fix } of hits) {
        const [page, start] = (tool && places.get(tool)) ?? [first];
        reporter.on(page)(id, false, {
          message: outcomeOf(row),
          subject: tool?.name,
          path: start && steps.reduce<string>(childPath, start),
          expected: `${limit.needs}, by ${source[0]}`,
          actual,
          fix,
        });
      }
      return [row, hits];
    };
    const withBase = (name: string) => [HOSTS[name]?.modeOf ?? [], name].flat();
    const found = new Map([...new Set(names.flatMap(withBase))].map((name) => [name, rowsOf(name).map(judge)]));
    const rows = names.flatMap((name) => {
      const host = HOSTS[name];
      return host
        ? [
            lineOf(
              host,
              withBase(name).flatMap((one) => found.get(one) ?? []),
              server,
            ),
          ]
        : [];
    });
    const table = { title: 'Hosts', columns: ['Host', 'Result', 'Tools concerned', 'Tokens'], rows };
    if (complete) reporter.derive('summary', { tables: [table] } satisfies Summary as Json);
  },
};
