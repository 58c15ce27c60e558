import type { ChalkInstance } from 'chalk';
import type { Outline } from '../outline.ts';

export interface Page extends Outline {
  paint: ChalkInstance;
  verbose: boolean;
}
