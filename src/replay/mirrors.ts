import { childPath, dig, type Json, type JsonObject } from '../model/json.ts';
import { scanHeaderAnnotations } from '../schema/header-annotations.ts';
import { fitsProperty } from '../schema/sample.ts';
import type { Served } from './discovered.ts';
import { isQuick } from './discovered.ts';
import type { RunState } from './run-state.ts';
import { notApplicable, someOf } from './run-state.ts';

/** An argument of a served call that is mirrored in an `Mcp-Param-*` header. */
export interface Mirror extends Served {
  /** What follows `Mcp-Param-`. */
  name: string;
  /** Where the argument is in the request. */
  path: string;
  value: string | number | boolean;
  label: string;
  /** Whether it is the first of its JSON type. Unusual values are tried on those alone. */
  first: boolean;
  /** Whether the call stays permitted and valid with another value, or with none. */
  fits(value: Json | undefined): boolean;
}

const MAX_MIRRORS = 12;

function mirrorsOf({ discovered, permits, options }: RunState): Mirror[] {
  const types = new Set<string>();
  const mirrors = discovered.servedBy('tools/call').flatMap(({ request, view }) => {
    const { name: tool, arguments: valid } = request.params as { name: string; arguments: JsonObject };
    const schema = discovered.item('tools/list', tool)?.inputSchema as JsonObject;
    return scanHeaderAnnotations(schema ?? null).mirrored.flatMap(({ header: name, path: keys }): Mirror[] => {
      const value = dig(valid, ...keys);
      if (value === undefined || typeof value === 'object' || typeof value === 'bigint') return [];
      const first = !types.has(typeof value);
      // A slow tool is used only for the first argument of a type.
      if (!isQuick(view) && !first) return [];
      types.add(typeof value);
      const fits = (other: Json | undefined): boolean =>
        permits.isReadOnly(tool) &&
        (other === undefined ||
          other === null ||
          fitsProperty(schema, keys, valid, other, options.settings.limits.schemaMs));
      const path = keys.reduce((parent, key) => childPath(parent, key), 'params.arguments');
      return [{ request, view, name, path, value, label: `${tool}, Mcp-Param-${name}`, first, fits }];
    });
  });
  const chosen = new Set([...mirrors.filter(({ first }) => first), ...mirrors.slice(-1), ...mirrors]);
  return someOf([...chosen].slice(0, MAX_MIRRORS), 'no served tool has an x-mcp-header argument');
}

/** `play` returns whether it sent any. */
export async function eachMirror(run: RunState, play: (mirror: Mirror) => Promise<boolean>): Promise<void> {
  let tried = false;
  for (const mirror of mirrorsOf(run)) if (await play(mirror)) tried = true;
  if (!tried) notApplicable('no mirrored argument takes such a value');
}
