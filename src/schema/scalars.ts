/** Allows for binary rounding: 0.3 / 0.1 is not a whole number. */
export function isMultiple(value: number, divisor: number): boolean {
  if (Number.isSafeInteger(value) && Number.isInteger(divisor)) return value % divisor === 0;
  const quotient = value / divisor;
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
