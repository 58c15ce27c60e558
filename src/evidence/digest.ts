import { createHash, hash } from 'node:crypto';
import canonicalize from 'canonicalize';
import type { Rule } from '../judge/define.ts';
import { writtenBy } from '../model/json.ts';
import { canonicalPieces } from './pieces.ts';

export function sha256(text: string): string {
  return `sha256:${hash('sha256', text)}`;
}

/** RFC 8785 has no form for lone surrogates or infinite numbers. Data without them is returned as the same object. */
export function wellFormed<T>(value: T): T {
  if (!isFlawed(value)) return value;
  if (typeof value === 'string') return value.toWellFormed() as T;
  if (typeof value === 'number') return null as T;
  if (Array.isArray(value)) return value.map(wellFormed) as T;
  return Object.fromEntries(Object.entries(value as object).map(wellFormed)) as T;
}

function isFlawed(value: unknown): boolean {
  if (typeof value === 'string') return !value.isWellFormed();
  if (typeof value === 'number') return !Number.isFinite(value);
  if (typeof value !== 'object' || value === null) return false;
  if (Array.isArray(value)) return value.some(isFlawed);
  return Object.keys(value).some(isFlawed) || Object.values(value).some(isFlawed);
}

/** Equal for equal data, whatever the order of its keys: the RFC 8785 form, except that a bigint keeps its digits. */
export function canonical(value: unknown): string {
  return writtenBy((data) => canonicalize(data) ?? '', wellFormed(value));
}

export function digestOf(value: unknown): string {
  return sha256(canonical(value));
}

/** Throws for a document that is not well-formed: repairing it here would give two documents one digest. */
export function evidenceDigest(document: object): string {
  const sum = createHash('sha256');
  for (const piece of canonicalPieces({ ...document, digest: undefined, signatures: undefined })) sum.update(piece);
  return `sha256:${sum.digest('hex')}`;
}

export function rulesDigest(rules: ReadonlyMap<string, Rule>): string {
  const lines = [...rules.values()].map(({ id, level, severity }) => `${id} ${level} ${severity}\n`);
  return sha256(lines.sort().join(''));
}
