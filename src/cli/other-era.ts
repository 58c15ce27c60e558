import type { Evidence } from '../model/evidence.ts';
import { TOOL_NAME } from '../model/package.ts';
import { blanksIn, shellWord } from '../report/terminal/reproduce.ts';

/** The same arguments with another `--era`, which must come before a server's own command. */
function withEra(words: string[], era: string): string[] {
  const end = words.includes('--') ? words.indexOf('--') : words.length;
  const [command = '', ...own] = words
    .slice(0, end)
    .filter((word, index) => !/^--era(=|$)/.test(word) && words[index - 1] !== '--era');
  return [command, '--era', era, ...own, ...words.slice(end)];
}

/** For a run that ended since its server may be a legacy one: the whole command that tests it. */
export function legacyAdvice({ era }: Evidence, words: string[], redact: (text: string) => string): string[] {
  const [, advised] = (era && !era.chosen && /--era (fallback|legacy) tests/.exec(era.reason)) || [];
  if (!advised) return [];
  // Some secrets are known by the word before them, so the line is redacted as a whole too.
  const line = redact([TOOL_NAME, ...withEra(words, advised).map((word) => shellWord(redact(word)))].join(' '));
  const blanks = blanksIn(line);
  return [`The server may be of the legacy era. This tests it${blanks ? ` ${blanks}` : ''}:`, `  ${line}`, ''];
}
