import type { Judgement, Recording, Summary } from '../../evidence/types.ts';
import { type Json, objectsOf } from '../../protocol/json.ts';
import type { RuleSet } from '../../rules/define.ts';
import type { JobRules } from '../../rules/jobs.ts';
import { serverRules } from '../../rules/server/index.ts';
import { type BackendName, marked } from '../catalogue.ts';
import { back } from './back.ts';
import { callers } from './callers.ts';
import { catalogue } from './catalogue.ts';
import { credentialRules } from './credentials.ts';
import { faults } from './faults.ts';
import { relay } from './relay.ts';
import { routing } from './routing.ts';

const summary: RuleSet = {
  rules: [],
  scene(scene, reporter) {
    const tools = [...(scene.listed('tools/list')?.values() ?? [])];
    const rows = objectsOf(scene.input('backends')).map(({ name, url }) => {
      const requests = scene.all.filter(({ exchange }) => exchange.link === name);
      const eras = new Set(requests.filter(({ result }) => result).map(({ revision }) => revision));
      const own = marked(tools, name as BackendName);
      const shared = marked(own, name as BackendName, 'search')[0]?.name;
      return [name, url, requests.length, [...eras].sort().join(', '), own.length, shared ?? ''].map(String);
    });
    const columns = ['Backend', 'URL', 'Requests', 'Spoken', 'Tools listed', 'Shared tool listed as'];
    reporter.derive('summary', { tables: [{ title: 'Backends', columns, rows }] } satisfies Summary as Json);
  },
};

/** Whatever the front did, a run that saw no backend has not tested a gateway. */
function verdict({ exchanges, input, era }: Recording): Partial<Judgement> {
  if (!era?.chosen || exchanges.some(({ link }) => link)) return {};
  const urls = objectsOf(input?.backends).map(({ url }) => url);
  return { verdict: 'inconclusive', reason: `no backend was reached: point the gateway at ${urls.join(' and ')}` };
}

export const gatewayJob: JobRules = {
  sets: [...serverRules, back, catalogue, routing, credentialRules, faults, callers, relay, summary],
  verdict,
};
