import { isInteger } from '../model/json.ts';
/** A number past 2^53 as the integer that was written, such as 1e23, and not as the nearest double. */
export function asWritten<T>(value: T): T | bigint {
  if (!Number.isInteger(value) || Number.isSafeInteger(value)) return value;
  const [digits = '', exponent] = (value as number).toExponential().split('e');
  return BigInt(digits.replace('.', '').padEnd(Number(exponent) + (digits.startsWith('-') ? 2 : 1), '0'));
}

/** Allows for binary rounding: 0.3 / 0.1 is not a whole number. */
export function isMultiple(value: number | bigint, divisor: number | bigint): boolean {
  const isExact = typeof value === 'bigint' || Number.isSafeInteger(value);
  if (isExact && isInteger(divisor)) return BigInt(value) % BigInt(asWritten(divisor)) === 0n;
  const quotient = Number(value) / Number(divisor);
  if (!Number.isFinite(quotient)) return true;
  return Math.abs(quotient - Math.round(quotient)) <= 8 * Number.EPSILON * Math.abs(quotient);
}

// Without the u flag, JavaScript would read these constructs of other languages as plain letters.
const FOREIGN_SYNTAX = /\\[AaEeGHhKNPpQRXZz]|\\[ux]\{|\[:\^?[a-z]+:\]|\{,\d+\}/;

/** Throws a SyntaxError for a pattern whose meaning JavaScript does not know. */
export function compilePattern(source: string): Pick<RegExp, 'test'> {
  try {
    return new RegExp(source, 'u');
  } catch (error) {
    if (FOREIGN_SYNTAX.test(source)) throw error;
    // Patterns such as `[\w-.]` or `\_` are common, and clear enough once an astral character counts as one.
    const lax = new RegExp(source);
    return { test: (text) => lax.test(text) || lax.test(text.replace(/[\u{10000}-\u{10ffff}]/gu, '\ufffd')) };
  }
}
