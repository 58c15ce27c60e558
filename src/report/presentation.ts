import type { Rule } from '../judge/define.ts';
/** What the reports must know of a job, besides its evidence. */
export interface Presentation {
  /** Such as "Server conformance". */
  title: string;
  rules: ReadonlyMap<string, Rule>;
  /** Its findings are about what the target sent as a client, not about what it answered. */
  judgesRequests?: true;
  /** We sent its requests to the target, so a reader can be given a command that sends one again. */
  reproducible?: true;
  /** `--verbose` lists the rules that were not judged for want of a fact in the config. */
  listsUnmetNeeds?: true;
}
