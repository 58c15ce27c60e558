import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { isEnvelope } from '../../../cases/recorded.ts';
import { type Json, jsonText } from '../../../model/json.ts';
import { readText, save } from '../../../yaml/files.ts';
import { readYaml } from '../../../yaml/read.ts';
import { anyObject } from '../../../yaml/schema.ts';
import { updateYaml } from '../../../yaml/update.ts';
import { yamlText } from '../../../yaml/write.ts';
import { withAdditions } from './again.ts';
import type { Document } from './transcripts.ts';

/** Bodies as JSON text, which takes far less room than YAML does for a long list of numbers. */
function compact(document: Document): Document {
  const asText = (message: Json) => (typeof message === 'string' ? message : jsonText(message));
  const steps = document.steps.map((step) => ({
    ...step,
    responseBody: step.responseBody && asText(step.responseBody),
    responseEvents: step.responseEvents?.map((event) =>
      isEnvelope(event) ? { ...event, data: asText(event.data ?? '') } : asText(event),
    ),
  }));
  return { ...document, steps };
}

/** Keeps the files of one recording in step with what was heard, and writes only those that changed. */
export class Folder {
  readonly #written = new Map<string, string>();
  /** The files that were there before, as they were. */
  readonly #found = new Map<string, string>();

  constructor(
    readonly path: string,
    readonly maxBytes: number,
  ) {}

  /** Returns the paths of the files. */
  hold(documents: Document[]): string[] {
    const files = new Map(documents.map((document) => [join(this.path, `${document.name}.yaml`), document]));
    for (const [file, document] of files) {
      const state = jsonText(document);
      if (this.#written.get(file) === state) continue;
      if (!this.#written.has(file) && existsSync(file)) this.#found.set(file, readText(file));
      this.#write(file, document, state.length);
      this.#written.set(file, state);
    }
    // A transcript's name changes as it grows.
    for (const file of [...this.#written.keys()].filter((name) => !files.has(name))) {
      const found = this.#found.get(file);
      if (found !== undefined) save(file, found);
      else rmSync(file, { force: true });
      this.#written.delete(file);
    }
    return [...files.keys()].sort();
  }

  #write(file: string, heard: Document, bytes: number): void {
    const found = this.#found.get(file);
    if (found !== undefined) save(file, found);
    // YAML indents each value, so it takes many times the room of JSON.
    const isLarge = bytes > this.maxBytes / 40;
    if (found && !isLarge) {
      updateYaml(file, ([old, ...others]) => [
        withAdditions(heard, old as Partial<Document>) as unknown as Json,
        ...others,
      ]);
      return;
    }
    const [old] = found ? readYaml<Partial<Document>>(file, anyObject) : [];
    const document = old ? withAdditions(heard, old.value) : heard;
    const text = bytes > this.maxBytes / 10 ? undefined : yamlText(document);
    save(file, text !== undefined && Buffer.byteLength(text) <= this.maxBytes ? text : yamlText(compact(document)));
  }
}
