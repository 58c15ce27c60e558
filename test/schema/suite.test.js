import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { describe, expect, test } from 'vitest';
import { jsonText, readJson } from '../../src/model/json.ts';
import { validateValue } from '../../src/schema/validate.ts';
import { BUDGET, DRAFT_07, DRAFT_2019 } from './arbitraries.js';

// A checkout of https://github.com/json-schema-org/JSON-Schema-Test-Suite.
const folder =
  process.env.JSON_SCHEMA_SUITE_DIR ??
  fileURLToPath(new URL('../../../shared/spec/json-schema-suite', import.meta.url));

const DRAFTS = { 'draft2020-12': undefined, 'draft2019-09': DRAFT_2019, draft7: DRAFT_07 };
/** The suite's other documents, and the meta-schemas. */
const NAMES_ANOTHER_DOCUMENT = /localhost:1234|"\$ref":"https?:\/\/json-schema\.org/;

describe.skipIf(!existsSync(folder))('the JSON Schema test suite', () => {
  test.each(Object.entries(DRAFTS))('%s: right, or unknown for want of another document', (draft, $schema) => {
    const tests = join(folder, 'tests', draft);
    const files = readdirSync(tests).filter((file) => file.endsWith('.json'));
    const groups = files.flatMap((file) => readJson(readFileSync(join(tests, file), 'utf8')));
    const wrong = groups.flatMap(({ description, schema, tests }) =>
      tests.flatMap(({ data, valid, description: detail }) => {
        const { status, reason } = validateValue(
          typeof schema === 'object' ? { $schema, ...schema } : schema,
          data,
          BUDGET,
        );
        const isExcused =
          /external \$ref|the dialect is not/.test(reason) && NAMES_ANOTHER_DOCUMENT.test(jsonText(schema));
        return isExcused || status === (valid ? 'valid' : 'invalid')
          ? []
          : `${description}, ${detail}: ${reason ?? status}`;
      }),
    );
    expect(groups.length).toBeGreaterThan(200);
    expect(wrong).toEqual([]);
  });
});
