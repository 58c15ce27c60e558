import type { Evidence } from '../model/evidence.ts';
import { isInteger, type JsonPath, jsonText, mapScalars, numberFrom } from '../model/json.ts';

const isBigInteger = (value: unknown): boolean =>
  isInteger(value) && !Number.isSafeInteger(value) && !String(value).includes('e');

/** RFC 8785 rounds integers past 2^53, so they are stored as strings of digits, and `bigIntegers` lists where. */
export function quoteIntegers<T extends object>(document: T): T & { bigIntegers?: JsonPath[] } {
  const bigIntegers: JsonPath[] = [];
  const quoted = mapScalars(document, (scalar, path) => {
    if (!isBigInteger(scalar)) return scalar;
    bigIntegers.push([...path]);
    return String(scalar);
  });
  return quoted === document ? document : { ...quoted, bigIntegers };
}

/** The inverse of `quoteIntegers`. */
export function unquoteIntegers<T extends { bigIntegers?: JsonPath[] }>(document: T): T {
  if (!Array.isArray(document.bigIntegers)) return document;
  const paths = new Set(document.bigIntegers.map((path) => jsonText(path)));
  return mapScalars(document, (scalar, path) =>
    typeof scalar === 'string' && /^-?\d{16,}$/.test(scalar) && paths.has(jsonText(path)) ? numberFrom(scalar) : scalar,
  );
}

/** Version 0.1 rounded a case's expectation and the reply alike, so the reply supplies the digits that were lost. */
export function withExactIntegers(evidence: Evidence): Evidence {
  if (evidence.tool.version !== '0.1.0') return unquoteIntegers(evidence);
  const exchanges = evidence.exchanges.map((exchange) => {
    const expect = mapScalars(exchange.expect, (scalar) => {
      if (!isInteger(scalar) || Number.isSafeInteger(scalar)) return scalar;
      const received = jsonText(exchange.response ?? null).match(/-?\d+/g);
      return numberFrom(received?.find((digits) => Number(digits) === scalar) ?? String(scalar));
    });
    return { ...exchange, expect };
  });
  return { ...evidence, exchanges };
}
