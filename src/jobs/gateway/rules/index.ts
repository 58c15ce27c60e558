import type { JobRules, RuleSet } from '../../../judge/define.ts';
import type { Judgement, Summary } from '../../../model/evidence.ts';
import { type Json, objectsOf } from '../../../model/json.ts';
import type { Recording } from '../../../model/recording.ts';
import { serverRules } from '../../server/rules/index.ts';
import { type BackendName, marked } from '../catalogue.ts';
import { back } from './back.ts';
import { callers } from './callers.ts';
import { catalogue } from './catalogue.ts';
import { credentialRules } from './credentials.ts';
import { faults } from './faults.ts';
import { payloads } from './payloads.ts';
import { relay } from './relay.ts';
import { routing } from './routing.ts';

const summary: RuleSet = {
  rules: [],
  readsCredentials: ['gateway.credential-*', 'gateway.no-token-passthrough', 'gateway.retry-authorised'],
  traffic(traffic, reporter) {
    const tools = [...(traffic.listed('tools/list')?.values() ?? [])];
    const rows = objectsOf(traffic.input('backends')).map(({ name, url }) => {
      const requests = traffic.all.filter(({ exchange }) => exchange.link === name);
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

export const jobRules: JobRules = {
  sets: [...serverRules, back, catalogue, routing, credentialRules, faults, callers, relay, summary, payloads],
  verdict,
};
