import type { Rule } from '../judge/define.ts';
import type { Finding } from '../model/evidence.ts';
import type { Exchange } from '../model/recording.ts';

/** What the reports must know of a job, besides its evidence. */
export interface Presentation {
  /** Such as "Server conformance". */
  title: string;
  rules: ReadonlyMap<string, Rule>;
  /** Its findings are about what the target sent as a client, not about what it answered. */
  judgesRequests?: true;
  /** We sent its requests to the target, so a reader can be given a command that sends one again. */
  reproducible?: true;
  /** It sends nothing, and weighs other evidence. Its cases are checks, and one without a result is in doubt. */
  decides?: true;
  /** It judges a server's rules only where its own requests happen to touch them. */
  leavesServerToRun?: true;
  /** Each of its failed cases has a cause of its own, whatever their rules. */
  casesStandAlone?: true;
  /** What each boundary of its findings means. */
  boundaries?: Record<string, string>;
  /** Whether a finding may be no more than a consequence of another. */
  explains?(cause: Finding, finding: Finding): boolean;
  /** The SDKs that are known to show this very fault, and what their users can do. */
  knownFault?(finding: Finding, exchange: Exchange): string | undefined;
}
