import { cpSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, inject, it } from 'vitest';
import { blocksOf } from '../docs/pages.js';
import { bash, succeeding } from './shell.js';

const home = inject('home');
const clone = join(home, 'clone');
const EXAMPLE = join(clone, 'examples/sdk-server');

/** A project beside the tarball that depends on the SDK, and has the example server in `target`. */
function project(name) {
  const folder = join(home, name);
  mkdirSync(folder);
  cpSync(EXAMPLE, join(folder, 'target'), { recursive: true });
  cpSync(join(EXAMPLE, 'package.json'), join(folder, 'package.json'));
  return folder;
}

describe('a fresh clone', () => {
  it("passes the README's first command, and stays clean", async () => {
    expect(inject('firstOutput')).toMatch(/^PASS {2}\d{3} passed/m);
    expect(await succeeding('git status --porcelain', clone)).toBe('');
  });

  it.each([
    ['fuzz ./examples/sdk-server/buggy.js', 0],
    ['run ./examples/sdk-server/faulty.js', 1],
  ])('prints for %s the failure that the README shows', async (command, block) => {
    // A slow call is repeated less often, so the number of exchanges depends on the machine too.
    const timeless = (text) => text.replace(/\d+ exchanges, [\d.]+ s\)/, '').split('\n');
    const { code, output } = await bash(`node bin/mcp-conform.js ${command}`, clone);
    expect(code).toBe(1);
    expect(timeless(output)).toEqual(expect.arrayContaining(timeless(blocksOf('README.md', 'text')[block])));
  });
});

describe('installed from the tarball', () => {
  const folder = project('from-tarball');

  it('goes by the README from a failing job to a green one with verified, signed evidence', async () => {
    writeFileSync(join(folder, 'server.js'), "export { default } from './target/faulty.js';\n");
    const [, first, baseline, signed] = blocksOf('README.md', 'sh');
    expect(await bash(first, folder)).toMatchObject({
      code: 1,
      output: expect.stringMatching(/^FAIL.*report\.html$/ms),
    });
    await succeeding(baseline, folder);
    expect(readFileSync(join(folder, 'known.yaml'), 'utf8')).toContain('result.type-present');
    expect(await succeeding(signed, folder)).toMatch(/^VERIFIED/m);
  });

  it('passes a package folder, and a TypeScript module', async () => {
    writeFileSync(
      join(folder, 'typed.ts'),
      "import handle from './target/index.js';\nexport default handle as unknown;\n",
    );
    for (const target of ['./target', './typed.ts']) {
      expect(await succeeding(`npx --no mcp-conform run ${target}`, folder)).toMatch(/^PASS/m);
    }
  });

  it('has a library whose types compile and refuse a wrong option', async () => {
    writeFileSync(
      join(folder, 'library.ts'),
      `import { assertPassed, run } from 'mcp-conform';
      const evidence = await run('./target', { era: 'strict' });
      await assertPassed(evidence);
      console.log(evidence.verdict);
      // @ts-expect-error
      () => run('./target', { era: 'ancient' });`,
    );
    const tools = join(clone, 'node_modules');
    const compile = `"${tools}/.bin/tsc" --strict --module nodenext --typeRoots "${tools}/@types" --types node library.ts`;
    expect(await succeeding(`${compile} && node library.js`, folder)).toBe('pass\n');
  });

  it('holds no source, tests or chunks of an earlier build', () => {
    const installed = join(folder, 'node_modules/mcp-conform');
    expect(readdirSync(installed).filter((name) => ['src', 'test', 'reports'].includes(name))).toEqual([]);
    expect(readdirSync(join(installed, 'dist'))).toEqual(readdirSync(join(clone, 'dist')));
  });
});

it('installs from a git URL', async () => {
  const script = `npm install --save-dev "git+file://${clone}"\nnpx --no mcp-conform run ./target`;
  expect(await succeeding(script, project('from-git'))).toMatch(/^PASS/m);
});
