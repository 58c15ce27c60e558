import type { JobRules, RuleSet } from '../../../judge/define.ts';
import { caseRules } from '../../../judge/expectation.ts';
import { againstRules, failsWithoutEra } from './against.ts';
import { auth } from './auth.ts';
import { cache } from './cache.ts';
import { cancel } from './cancel.ts';
import { capability } from './capability.ts';
import { clients } from './clients.ts';
import { content } from './content.ts';
import { coverageRules } from './coverage.ts';
import { elicitRules } from './elicit.ts';
import { error } from './error.ts';
import { grantRules } from './grants.ts';
import { handlers } from './handlers.ts';
import { headerRules } from './header.ts';
import { hostRules } from './hosts.ts';
import { http } from './http.ts';
import { inputEncoding } from './input-encoding.ts';
import { issuerRules } from './issuer.ts';
import { latitude } from './latitude.ts';
import { legacy } from './legacy.ts';
import { legacyMessages } from './legacy-messages.ts';
import { legacyStreams } from './legacy-streams.ts';
import { legacyTasks } from './legacy-tasks.ts';
import { log } from './log.ts';
import { meta } from './meta.ts';
import { mrtr } from './mrtr.ts';
import { offers } from './offers.ts';
import { page } from './page.ts';
import { pinRules } from './pins.ts';
import { policy } from './policy.ts';
import { progress } from './progress.ts';
import { prompts } from './prompts.ts';
import { refusal } from './refusal.ts';
import { resources } from './resources.ts';
import { result } from './result.ts';
import { rpc } from './rpc.ts';
import { samplingRules } from './sampling.ts';
import { shapes } from './shapes.ts';
import { sse } from './sse.ts';
import { stdio } from './stdio.ts';
import { subscribe } from './subscribe.ts';
import { tasks } from './tasks.ts';
import { tools } from './tools.ts';
import { version } from './version.ts';
import { withheld } from './withheld.ts';

/** A rule with no logic of its own is judged through the expectation of a case in golden/, negative/ or flows/. */
export const serverRules: RuleSet[] = [
  rpc,
  error,
  result,
  meta,
  version,
  capability,
  refusal,
  http,
  sse,
  { rules: headerRules },
  stdio,
  cancel,
  progress,
  log,
  cache,
  page,
  shapes,
  tools,
  handlers,
  inputEncoding,
  content,
  resources,
  prompts,
  subscribe,
  mrtr,
  { rules: elicitRules },
  { rules: samplingRules },
  tasks,
  auth,
  legacy,
  legacyMessages,
  legacyStreams,
  legacyTasks,
  offers,
  clients,
  withheld,
  policy,
  caseRules,
  latitude,
];

export const jobRules: JobRules = {
  sets: [...serverRules, pinRules, coverageRules, hostRules, againstRules, issuerRules, grantRules],
  verdict: failsWithoutEra,
};
