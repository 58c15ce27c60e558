import { statSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf } from '../model/errors.ts';
import { EVIDENCE_FORMAT, type Evidence } from '../model/evidence.ts';
import { dig, isObject, type Json } from '../model/json.ts';
import { repeatedKeys } from '../model/json-text.ts';
import { readText } from '../yaml/files.ts';
import { evidenceDigest } from './digest.ts';

/** The file is not evidence, or not the evidence that was sealed. Exit 1. */
export class EvidenceError extends Error {}

function attempt<T>(fault: string, action: () => T): T {
  try {
    return action();
  } catch (error) {
    throw new EvidenceError(`${fault}: ${messageOf(error)}`);
  }
}

const LISTS = ['cases', 'exchanges', 'findings', 'results', 'redactionEffects'];
const BASELINE_LISTS = ['excused', 'stale', 'expired'];
const OBJECTS = ['tool', 'target', 'settings', 'derived'];

/** Returns a document whose content matches its digest. Whether its verdict is right is for `verify` to say. */
export function intactEvidence(document: unknown): Evidence {
  if (!isObject(document) || !('format' in document)) throw new EvidenceError('it is not evidence: it has no format');
  if (document.format !== EVIDENCE_FORMAT) {
    throw new EvidenceError(`it has format ${JSON.stringify(document.format)}; this version reads ${EVIDENCE_FORMAT}`);
  }
  const digest = attempt('it has no canonical form', () => evidenceDigest(document));
  if (digest !== document.digest) {
    throw new EvidenceError(
      `it was changed after it was sealed: its content has the digest ${digest}, not the one it states`,
    );
  }
  const isListOfObjects = (value: Json | undefined) => Array.isArray(value) && value.every(isObject);
  const malformed =
    LISTS.find((key) => !isListOfObjects(document[key])) ??
    OBJECTS.find((key) => !isObject(document[key])) ??
    ['notes', 'exercised'].find((key) => !Array.isArray(document[key])) ??
    (document.baseline === undefined || BASELINE_LISTS.every((key) => isListOfObjects(dig(document.baseline, key)))
      ? undefined
      : 'baseline') ??
    (isListOfObjects(document.signatures ?? []) ? undefined : 'signatures');
  if (malformed) throw new EvidenceError(`its member "${malformed}" is missing or malformed`);
  return document as unknown as Evidence;
}

/** `path` is an evidence file or the folder that holds one. A file that is missing or not text is a UsageError. */
export function readEvidence(path: string): Evidence {
  const isFolder = statSync(path, { throwIfNoEntry: false })?.isDirectory();
  const text = readText(isFolder ? join(path, 'evidence.json') : path);
  const document = attempt('it is not JSON', () => JSON.parse(text));
  // Readers disagree on which of two equal keys counts, so such a file could show each a different verdict.
  const [key] = repeatedKeys(text);
  if (key !== undefined) throw new EvidenceError(`the key ${JSON.stringify(key)} occurs twice in one object`);
  return intactEvidence(document);
}
