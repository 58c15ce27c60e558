import { isSelected } from '../../../cases/selection.ts';
import { defineRules, type JobRules, policy, type RuleSet } from '../../../judge/define.ts';
import { isSecondRun } from '../../../model/eras.ts';
import type { Json } from '../../../model/json.ts';
import { changesOf, comparedIn, NOUNS } from '../against/compare.ts';
import { releaseNotes } from '../against/notes.ts';
import { type Release, releaseIn } from '../against/release.ts';

const CLAUSE = 'docs/compatibility.md#what-breaks-a-caller';
const OR_ACCEPT = 'or announce the break and accept it in a baseline.';
const kept = (noun: string) =>
  policy(CLAUSE, `Every ${noun} of the earlier release is still offered.`, `Offer it again, ${OR_ACCEPT}`);

const rules = defineRules(
  { era: 'both', always: true, needs: '--against' },
  {
    'against.tool-removed': kept('tool'),
    'against.prompt-removed': kept('prompt'),
    'against.resource-removed': kept('resource'),
    'against.template-removed': kept('resource template'),
    'against.capability-removed': kept('capability'),
    'against.era-removed': kept('era'),
    'against.input-narrowed': policy(
      CLAUSE,
      'A tool accepts all the arguments that it did before.',
      `Accept the value shown again, ${OR_ACCEPT}`,
    ),
    'against.output-widened': policy(
      CLAUSE,
      'A tool promises no less about its results than it did before.',
      `Rule out the value shown again, ${OR_ACCEPT}`,
    ),
    'against.prompt-argument-required': policy(
      CLAUSE,
      'A prompt requires no argument that it did not before.',
      `Make the argument optional, ${OR_ACCEPT}`,
    ),
    'against.read-only-lost': policy(
      CLAUSE,
      'A read-only tool stays read-only, since hosts run such tools without asking.',
      `Move what writes to a new tool, ${OR_ACCEPT}`,
    ),
    'against.auth-added': policy(
      CLAUSE,
      'What was served without credentials still is.',
      `Serve it without credentials again, ${OR_ACCEPT}`,
    ),
    'against.auth-removed': policy(
      CLAUSE,
      'What needed credentials still does.',
      `Demand credentials again, ${OR_ACCEPT}`,
    ),
    'against.member-undeclared': policy(
      CLAUSE,
      'An argument, or a member of a result, that was declared still is.',
      'Check that no caller relies on it. If it was renamed, keep the old name too.',
      { severity: 'warning' },
    ),
    'against.undecided': policy(
      'docs/compatibility.md#what-cannot-be-decided',
      'Each change is shown either to break callers or not to.',
      'Review this change by hand.',
      { severity: 'warning' },
    ),
  },
);

/** The rules that hold for each thing that can be compared, unless a change says otherwise. */
const RULES_OF: Record<string, string[]> = {
  eras: ['era-removed'],
  authentication: ['auth-added', 'auth-removed'],
  capabilities: ['capability-removed'],
  tools: ['tool-removed', 'input-narrowed', 'output-widened', 'read-only-lost', 'member-undeclared', 'undecided'],
  prompts: ['prompt-removed', 'prompt-argument-required'],
  resources: ['resource-removed'],
  templates: ['template-removed'],
};

/** Judges what the server offers against the earlier release in `input.against`. */
export const againstRules: RuleSet = {
  rules,
  traffic(traffic, reporter) {
    const before = traffic.input('against') as Release | undefined;
    const { recording, opening, views, all } = traffic;
    const first = (opening ?? all[0])?.exchange.case;
    if (!before || first === undefined || isSecondRun(recording)) return;
    // A baseline that accepts the break must not turn a run that tested nothing into a pass.
    if (!opening) reporter.stall(first, 'the server was not opened, so its lists were not compared');
    const after = releaseIn(recording);
    const changes = changesOf(before, after).filter(({ effect }) => opening || effect === 'breaking');
    const compared = comparedIn(before, after);
    // Findings are about a case and not an exchange, since what is gone is in none.
    const cases = new Map(
      Object.keys(NOUNS).map((method) => [method, views.find((view) => view.method === method)?.exchange.case]),
    );
    const caseOf = (method = '') => cases.get(method) ?? first;

    for (const thing of compared) {
      const name = caseOf(Object.entries(NOUNS).find(([, noun]) => `${noun}s` === thing)?.[0]);
      const ids = (RULES_OF[thing] ?? []).map((kind) => `against.${kind}`);
      for (const id of ids) reporter.on(name)(id, true, '');
      const isWanted = (within: string) => ids.some((id) => isSelected(recording.settings, within, id));
      if (isWanted('') && !isWanted(name))
        reporter.stall(name, `the ${thing} were not compared: their case is skipped`);
    }
    for (const { rule, method, name, path, message, example, fix } of changes)
      if (rule) reporter.on(caseOf(method))(rule, false, { message, subject: name, path, fix, inFull: example });
    // A count of no breaks must not stand over a server that was never listed.
    if (opening || changes.length > 0)
      reporter.derive('summary', releaseNotes(changes, compared, before.label) as Json);
  },
};

/** A server that now refuses our opening gives no era, and so no verdict. If that is a break, it is a failure. */
export const failsWithoutEra: JobRules['verdict'] = (_, { verdict, findings }) =>
  verdict === 'inconclusive' &&
  findings.some(({ rule, severity }) => rule.startsWith('against.') && severity === 'policy')
    ? { verdict: 'fail', reason: undefined }
    : {};
