import type { Flow } from '../../../replay/flow.ts';
import { authFlows } from './auth.ts';
import { cancelFlows } from './cancel.ts';
import { clientFlows } from './clients.ts';
import { configuredFlows } from './configured.ts';
import { exerciseFlows } from './exercise.ts';
import { identityFlows } from './identity.ts';
import { invalidFlows } from './invalid.ts';
import { legacyFlows } from './legacy.ts';
import { legacyFeatureFlows } from './legacy-features.ts';
import { legacyTaskFlows } from './legacy-tasks.ts';
import { listFlows } from './lists.ts';
import { mirrorFlows } from './mirrors.ts';
import { roundFlows } from './rounds.ts';
import { statelessFlows } from './stateless.ts';
import { subscriptionFlows } from './subscriptions.ts';
import { taskFlows } from './tasks.ts';
import { varyFlows } from './vary.ts';
import { versionFlows } from './versions.ts';

/** Within a phase the flows start in this order. Those that spend time waiting come first, to overlap with the rest. */
export const FLOWS: Flow[] = [
  ...subscriptionFlows,
  ...legacyFeatureFlows,
  ...legacyTaskFlows,
  ...legacyFlows,
  ...versionFlows,
  ...listFlows,
  ...varyFlows,
  ...clientFlows,
  ...exerciseFlows,
  ...statelessFlows,
  ...invalidFlows,
  ...mirrorFlows,
  ...roundFlows,
  ...taskFlows,
  ...authFlows,
  ...identityFlows,
  ...cancelFlows,
  ...configuredFlows,
];
