import type { Json } from '../model/json.ts';
import type { ArgumentSource } from '../model/recording.ts';
import type { Pool, Seen } from './pool.ts';
/** A value for one slot. */
export interface Offer {
  value: Json;
  source: ArgumentSource;
  /** The exchange that gave it. */
  exchange?: number;
  seen?: Seen;
  /** Something speaks for it: it is listed, well matched, or a name for a new thing. */
  likely?: boolean;
  /** It names a thing that the call is to create. */
  isNew?: boolean;
}

/** A refusal of an earlier call. */
export interface Refusal {
  text: string;
  exchange: number;
  /** The values that were sent, and the names of the arguments, which a refusal may quote. */
  own: string[];
}

/** A folder that the server named as its own, in a result or in a refusal. */
export interface Folder {
  path: string;
  source: 'server' | 'refusal';
  exchange: number;
}

/** What is known when a slot is filled. */
export interface Knowledge {
  pool: Pool;
  refusals: Refusal[];
  folders: Folder[];
  /** The server's working folder, if we started it. */
  workingFolder?: string;
  /** The server is disposable, so a write may be given a record that the run did not create. */
  disposable: boolean;
  /** A name that no other slot gets. */
  newName: string;
}

/** Starts the name of everything that we create. Nearly every kind of name allows letters and digits. */
export const NEW_NAME = 'mcpconform';

/** The folders that a path may lie in. */
export const placesOf = ({ folders, workingFolder }: Knowledge): string[] =>
  [folders.map(({ path }) => path), workingFolder ?? []].flat();
