import type { Traffic } from '../../../judge/traffic.ts';
import { arrayOf, type Json, jsonText } from '../../../model/json.ts';
import { headerValues } from '../../../protocol/headers.ts';
import type { View } from '../../../protocol/view.ts';

/** Shorter values turn up in ordinary text by chance. */
const SHORTEST_PROVABLE_SECRET = 8;

export function configuredValues(traffic: Traffic, name: string): string[] {
  return arrayOf(traffic.input(name)).filter((value) => typeof value === 'string');
}

/** The credentials a request carried, and the values the config marks as secret. */
export function suppliedSecrets(view: View, traffic: Traffic): string[] {
  const sent = ['authorization', 'x-api-key'].flatMap((name) => headerValues(view.exchange.request.headers, name));
  const tokens = sent
    .map((value) => value.replace(/^\w+ +/, ''))
    .filter(({ length }) => length >= SHORTEST_PROVABLE_SECRET);
  return [...tokens, ...configuredValues(traffic, 'markers')];
}

export function reveals(value: Json | undefined, secrets: string[]): boolean {
  const text = jsonText(value) ?? '';
  return secrets.some(
    (secret) =>
      text.includes(jsonText(secret).slice(1, -1)) || text.includes(encodeURIComponent(secret.toWellFormed())),
  );
}
