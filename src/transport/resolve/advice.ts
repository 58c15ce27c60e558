// What to tell the user when a path gave no server.
import { relative } from 'node:path';
import { type Program, word } from './ways.ts';

/** Causes that show in a program's output, each with its remedy. */
const REMEDIES: [RegExp, string][] = [
  [
    /ModuleNotFoundError/,
    'Install its dependencies first, as with "uv sync". If their environment is outside the project, activate it.',
  ],
  [
    /Cannot find (package|module) '(?![./]|@\/)|^(\S*\/)?(ba)?sh: .*not found$/m,
    'Install its dependencies first, as with "npm install".',
  ],
  [
    /Cannot find module '(?![^']*node_modules)[^']*\/(dist|build|out)(\/[^']*)?'/,
    'Build it first, as with "npm run build", or name its entry among the sources.',
  ],
  [/EADDRINUSE|address already in use/i, 'Its port is taken. Stop what listens there, or give that URL to test it.'],
];
const SET_VARIABLE = 'If it needs a variable, set it in the environment or under env in the config.';

const remedyFor = (text: string): string | undefined => REMEDIES.find(([sign]) => sign.test(text))?.[1];

export const adviceOnLoading = (failure: string): string[] =>
  failure.includes('--start-timeout') ? [] : [remedyFor(failure) ?? SET_VARIABLE];

/** `crashed` is the program that failed, if one did. */
export function advice(crashed: Program | undefined, tried: string[]): string[] {
  const text = tried.join('\n');
  const remedy = remedyFor(text);
  if (remedy) return [remedy];
  if (!crashed && text.includes('mcp-conform run ')) return [];
  if (!crashed)
    return [
      'If it is started in another way, give the command:',
      '  mcp-conform run --stdio -- <command>',
      '  mcp-conform run http://localhost:<port>/mcp --start "<command>"',
    ];
  const command = crashed.command.map((each) => (each === process.execPath ? 'node' : word(each))).join(' ');
  const variables = Object.entries(crashed.env ?? {}).map(([name, value]) => `${name}=${word(value ?? '')} `);
  const folder = relative('', crashed.cwd ?? '');
  return [
    `${SET_VARIABLE} If it needs arguments:`,
    `  ${folder && `cd ${word(folder)} && `}${variables.join('')}mcp-conform run --stdio -- ${command} <arguments>`,
  ];
}
