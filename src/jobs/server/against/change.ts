import type { ListMethod } from '../../../protocol/constants.ts';

/** One difference between two releases, in the words of a release note. */
export interface Change {
  /** The rule that reports it. An addition or a harmless change has none. */
  rule?: string;
  /** `undecided` is anything that may or may not break a caller. */
  effect: 'breaking' | 'undecided' | 'added' | 'changed';
  /** The list that it is in. Otherwise it is about the server as a whole. */
  method?: ListMethod;
  /** Such as `tool` or `capability`. */
  noun: string;
  name: string;
  /** Where in the descriptor, such as `input.filter.limit`. */
  path?: string;
  /** Holds no text from the target. */
  message: string;
  /** What shows it: a witness as JSON, or a name. */
  example?: string;
  fix?: string;
}

export type Note = Omit<Change, 'method' | 'noun' | 'name'>;

export const breaking = (kind: string, message: string, more?: Partial<Note>): Note => ({
  effect: 'breaking',
  rule: `against.${kind}`,
  message,
  ...more,
});

export const undecided = (message: string, more?: Partial<Note>): Note => ({
  effect: 'undecided',
  rule: 'against.undecided',
  message,
  ...more,
});
