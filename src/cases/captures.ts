import type { Capture } from '../model/case.ts';
import { dig, type Json, numberFrom, splitPath } from '../model/json.ts';
import { headerValue } from '../protocol/headers.ts';
import type { View } from '../protocol/view.ts';

/** The value that a step takes from a reply for later steps, if the reply has it. */
export function captured(view: View, capture: Capture): Json | undefined {
  const { path, pattern, type } = typeof capture === 'string' ? { path: capture } : capture;
  const header = /^headers\.(.+)/.exec(path)?.[1];
  const whole = header ? headerValue(view.exchange.response?.headers, header) : dig(view.reply, ...splitPath(path));
  if (pattern === undefined) return whole;
  const [all, part = all] = (typeof whole === 'string' && new RegExp(pattern).exec(whole)) || [];
  return part !== undefined && type === 'number' ? numberFrom(part) : part;
}
