import type { JsonObject } from '../protocol/json.ts';
import { record } from '../yaml/schema.ts';

export const configSection: JsonObject = record({});
