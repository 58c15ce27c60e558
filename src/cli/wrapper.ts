import type { Evidence } from '../model/evidence.ts';
import type { Presentation } from '../report/presentation.ts';

/** What a program that runs the command for its user adds to it. The GitHub Action is one. */
interface Wrapper {
  /** The build, where neither a flag nor the config names one. */
  subject?: string;
  /** Called once the evidence is in the folder `out`. */
  finished?(evidence: Evidence, job: Presentation, out: string): void;
}

export const wrapper: Wrapper = {};
