import { type Command, InvalidArgumentError } from 'commander';
import { LONGEST_WAIT_MS } from '../model/limits.ts';

// Helpers for defining a command's flags.

export function addExamples(command: Command, ...examples: string[]): Command {
  const lines = examples.map((example) => `  mcp-conform ${example}`);
  return command.addHelpText('after', `\n${lines.length > 1 ? 'Examples' : 'Example'}:\n${lines.join('\n')}`);
}

export function wholeNumber(lowest: number, highest = LONGEST_WAIT_MS): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= lowest && Number(text) <= highest) return Number(text);
    throw new InvalidArgumentError(`Give a whole number from ${lowest} to ${highest}.`);
  };
}

export const portNumber = wholeNumber(0, 65_535);

export const repeated = (text: string, earlier: string[] = []): string[] => [...earlier, text];

export function commaList(text: string, earlier: string[] = []): string[] {
  const items = text.split(/[\s,]+/).filter(Boolean);
  if (items.length === 0) throw new InvalidArgumentError('It is empty.');
  return [...earlier, ...items];
}

/** For a command whose rules include `coverageRules`. */
export function addFloorFlag(command: Command): Command {
  return command
    .optionsGroup('Judging:')
    .option('--min-tools <percent>', 'fail unless this share of the tools gives a real result', wholeNumber(0, 100));
}
