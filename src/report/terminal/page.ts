import type { ChalkInstance } from 'chalk';
import type { Evidence } from '../../model/evidence.ts';
import type { Presentation } from '../presentation.ts';

export interface Page extends Presentation {
  evidence: Evidence;
  paint: ChalkInstance;
  verbose: boolean;
}
