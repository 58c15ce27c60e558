import { statSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import type { Launch } from '../types.ts';

/** One way in which a path may be a server. */
export type Way =
  /** A module that may export a handler, or a factory of servers. */
  | { module: string; factory?: true }
  /** A program that may serve stdio or listen on a port. `said` names it to the user. The failure of a `guess` is not the target's. */
  | ({ command: string[]; said: string; guess?: true } & Launch)
  /** Why a way that the project declares is closed. */
  | { obstacle: string };

export type Program = Extract<Way, { command: string[] }>;

/** The text as one word of a command that the user may paste. */
export const word = (text: string): string =>
  /^[\w@%+=:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;

export function statOf(path: string): ReturnType<typeof statSync> {
  try {
    return statSync(path);
  } catch {
    return undefined;
  }
}

export const isFile = (path: string): boolean => statOf(path)?.isFile() ?? false;

/** A folder and those above it, nearest first. */
export function upFrom(folder: string): string[] {
  const here = resolve(folder);
  return dirname(here) === here ? [here] : [here, ...upFrom(dirname(here))];
}

export const needsCompiling = (file: string): boolean => /\.([cm]?ts|[jt]sx)$/i.test(file);

/** Signs that a module serves when it is run, with settings of its own that a test should cover. */
export const STARTS_ITSELF = /StdioServerTransport|serveStdio|\.listen\(|\bserve\(|\.start\(/;
