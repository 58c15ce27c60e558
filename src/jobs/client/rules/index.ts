import type { JobRules } from '../../../judge/define.ts';
import { joinedSummary } from '../../../judge/ledger.ts';
import type { Summary } from '../../../model/evidence.ts';
import type { Json } from '../../../model/json.ts';
import { conduct } from './conduct.ts';
import { eras } from './eras.ts';
import { lists } from './lists.ts';
import { oauth } from './oauth.ts';
import { outOfReach } from './out-of-reach.ts';
import { payloads } from './payloads.ts';
import { results } from './results.ts';
import { rounds } from './rounds.ts';
import { legacyOnlyProbes, summarise } from './summary.ts';
import { tasks } from './tasks.ts';
import { tools } from './tools.ts';

const LEGACY_ONLY = 'the client never spoke the modern protocol; to accept a legacy client, give --era fallback';

export const jobRules: JobRules = {
  sets: [conduct, eras, results, lists, tools, rounds, tasks, payloads, oauth, outOfReach],
  verdict(recording, usual) {
    const summary = joinedSummary(summarise(recording, usual), (usual.derived.summary ?? {}) as Summary);
    const derived = { ...usual.derived, summary: summary as Json };
    const unproven =
      usual.verdict === 'pass' && recording.input?.era === 'strict' && legacyOnlyProbes(recording).length > 0;
    return unproven ? { derived, verdict: 'inconclusive', reason: LEGACY_ONLY } : { derived };
  },
};
