import { isInteger } from '../model/json.ts';
/** A number past 2^53 as the integer that was written, such as 1e23, and not as the nearest double. */
export function asWritten<T>(value: T): T | bigint {
  if (!Number.isInteger(value) || Number.isSafeInteger(value)) return value;
  const [digits = '', exponent] = (value as number).toExponential().split('e');
  return BigInt(digits.replace('.', '').padEnd(Number(exponent) + (digits.startsWith('-') ? 2 : 1), '0'));
}

/** Compares the decimal digits, for a quotient that is too large for a number. A value too large for one passes. */
function isDecimalMultiple(value: number, divisor: number): boolean {
  if (!Number.isFinite(value)) return true;
  const decimal = (number: number): [digits: bigint, exponent: number] => {
    const [mantissa = '', exponent] = number.toExponential().split('e');
    const [whole, fraction = ''] = mantissa.split('.');
    return [BigInt(whole + fraction), Number(exponent) - fraction.length];
  };
  const [[digits, exponent], [unit, unitExponent]] = [decimal(value), decimal(divisor)];
  return (digits * 10n ** BigInt(exponent - unitExponent)) % unit === 0n;
}

/** Allows for binary rounding: 0.3 / 0.1 is not a whole number. */
export function isMultiple(value: number | bigint, divisor: number | bigint): boolean {
  const isExact = typeof value === 'bigint' || Number.isSafeInteger(value);
  if (isExact && isInteger(divisor)) return BigInt(value) % BigInt(asWritten(divisor)) === 0n;
  const quotient = Number(value) / Number(divisor);
  if (!Number.isFinite(quotient)) return isDecimalMultiple(Number(value), Number(divisor));
  return Math.abs(quotient - Math.round(quotient)) <= 8 * Number.EPSILON * Math.abs(quotient);
}
