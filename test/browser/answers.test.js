import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { run } from '../../src/index.ts';
import { call, discover, faultyCall, listing } from '../evidence/recordings.js';
import { chainFor, oauthFor } from '../oauth/support.js';
import { judgeRelay } from '../proxy/relay.js';
import { SAMPLES, sealed } from '../report/samples.js';
import { ROOT, runCli, scratch } from '../support/cli.js';
import { openIn, PHONE } from './page.js';
import { launchChromium } from './tools.js';

// Each test asks a reader's question, and expects the answer where that reader would look.

const example = (name) => join(ROOT, 'examples/sdk-server', name);
let browser;
let faulty;

beforeAll(async () => {
  faulty = await run(example('faulty.js'));
  browser = await launchChromium();
});
afterAll(() => browser?.close());

const open = async (evidence, options) => (await openIn(browser, evidence, options)).page;
const textOf = async (locator) => (await locator.innerText()).replace(/\s+/g, ' ');
const top = (page) => textOf(page.locator('header'));
const isInView = (locator) =>
  locator.evaluate((part) => {
    const { top, left, right, height } = part.getBoundingClientRect();
    return part.checkVisibility() && height > 0 && top >= 0 && top < innerHeight && left >= 0 && right <= innerWidth;
  });
const deadLinks = (page) =>
  page.$$eval('a[href^="#"]', (links) =>
    links.map(({ hash }) => hash).filter((hash) => !document.getElementById(hash.slice(1))),
  );

describe('an auditor', () => {
  test.each([
    ['a desk', {}],
    ['a phone in the dark', { ...PHONE, colorScheme: 'dark' }],
  ])('sees what was tested, the verdict and its reason on the first screen, at %s', async (_, options) => {
    const page = await open(faulty, options);
    for (const words of ['weather-example 1.0.0', 'Fail', 'the result has no string resultType', '2 never called'])
      expect(await isInView(page.getByText(words).first()), words).toBe(true);
    expect(await top(page)).toMatch(/\d+ cases failed .* Build none was given/);
  });

  test('is told that a pass was narrowed', async () => {
    const page = await open(await sealed([discover(), listing()], { settings: { calls: 'none' } }));
    expect(await top(page)).toMatch(/Pass .*Narrowed by --calls none.* Rules: \d+ judged, \d+ not judged/);
    await page.locator('.remark', { hasText: 'Rules:' }).getByRole('link').click();
    expect(await textOf(page.locator('#not-tested'))).toContain('without --calls none');
  });

  test('is not told that --calls read-only alone reaches a tool that writes', async () => {
    const page = await open(await run(example('index.js'), { calls: 'none', only: ['golden-list-tools'] }));
    const remedy = (name) => textOf(page.locator('.tools li', { hasText: name }));
    expect(await remedy('list_cities')).toMatch(/--calls read-only$/);
    expect(await remedy('add_note')).toContain('tools: { add_note: { call: true } }');
  });

  test('learns which tools and rules were left out, and what to paste', async () => {
    const page = await open(faulty);
    await page.locator('.remark', { hasText: 'Tools:' }).getByRole('link').click();
    expect(await textOf(page.locator('#tools'))).toMatch(/add_note never called: .*tools: \{ add_note: \{ call: true/);
    await page.getByText('A flag or the config unlocks them').click();
    const row = page.locator('#not-tested tr', { hasText: 'second, less privileged caller.' });
    expect(await textOf(row)).toContain('secondIdentity: { headers: { Authorization:');
    const stated = Number(/(\d+) not judged/.exec(await top(page))[1]);
    expect(await page.locator('#not-tested .fold:not(:has-text("for another era")) code[title]').count()).toBe(stated);
  });

  test('finds every failure, case and tool on paper, and is told what is not there', async () => {
    const page = await open(faulty);
    const paper = execFileSync('pdftotext', ['-raw', '-', '-'], { input: await page.pdf(), encoding: 'utf8' });
    const text = paper.replace(/\s+/g, '');
    const cited = faulty.findings.flatMap(({ severity, exchange }) =>
      severity === 'error' ? `xchange${exchange}` : [],
    );
    const names = [...faulty.results, ...faulty.derived.coverage.tools].map(({ name }) => name);
    const wanted = [...cited, ...names, 'Thisprintedcopyleavesout', faulty.digest];
    expect(wanted.filter((words) => !text.includes(words))).toEqual([]);
    const lastLines = paper.split('\f').map((sheet) => sheet.trim().split('\n').at(-1));
    for (const heading of await page.locator('h2').allTextContents()) expect(lastLines).not.toContain(heading);
    expect(await page.locator('#cases .fold[open]').count()).toBe(0);
  });

  test('reads a run that its baseline excuses as a pass', async () => {
    expect(await top(await open(await SAMPLES.known()))).toMatch(/Pass, with known failures The baseline lists every/);
  });
});

describe('a developer', () => {
  test('gets from the verdict to the fix and to the exchange by keyboard alone', async () => {
    const page = await open(faulty);
    await page.keyboard.press('Tab');
    await page.keyboard.press('Enter');
    expect(await isInView(page.getByText('Add "resultType": "complete"'))).toBe(true);
    const focused = () => page.evaluate(() => document.activeElement.textContent);
    for (let presses = 0; presses < 8 && !/^Exchange/.test(await focused()); presses++)
      await page.keyboard.press('Tab');
    await page.keyboard.press('Enter');
    expect(await isInView(page.locator(':target'))).toBe(true);
    expect(await textOf(page.locator(':target'))).toMatch(/prompts\/list .*packing_list/);
  });

  test('reads what was expected and what came without opening a finding', async () => {
    const summary = (await open(faulty)).locator('.card.failure > summary');
    await summary.click();
    expect(await textOf(summary)).toContain('expected "complete", got nothing');
  });

  test('can send a colleague the address of any finding, case or exchange', async () => {
    const { page, url } = await openIn(browser, faulty);
    expect(await deadLinks(page)).toEqual([]);
    expect(await page.locator('[id^=exchange-]').count()).toBe(faulty.exchanges.length);
    const index = faulty.findings.findLastIndex(({ rule }) => rule === 'result.type-present');
    const { case: name, exchange } = faulty.findings[index];
    for (const [id, words] of [
      [`finding-${index}`, name],
      [`case-${name}`, 'result.type-present'],
      [`exchange-${exchange}`, 'prompts/list'],
    ]) {
      await page.goto('about:blank');
      await page.goto(`${url}#${id}`);
      expect(await isInView(page.locator(':target')), id).toBe(true);
      expect(await textOf(page.locator(':target'))).toContain(words);
    }
  });

  test('finds the filters in agreement with the list after Back, and after a link to what they hid', async () => {
    const page = await open(faulty);
    const search = page.locator('#findings input');
    const state = async () => [await search.inputValue(), await page.locator('.card[hidden]').count()];
    await search.fill('no such words');
    await page.locator('.reasons a').click();
    expect(await state()).toEqual(['', 0]);
    await search.fill('no such words');
    await page.goto('about:blank');
    await page.goBack();
    const [words, hidden] = await state();
    expect(hidden > 0).toBe(words !== '');
  });

  test('finds a cited exchange among thousands', async () => {
    const calls = Array.from({ length: 3000 }, (_, index) => (index === 2900 ? faultyCall() : call()));
    const page = await open(await sealed([discover(), listing(), ...calls]));
    expect(await deadLinks(page)).toEqual([]);
    await page.locator('.card').getByRole('link', { name: 'Exchange 2902' }).click();
    expect(await isInView(page.locator('#exchange-2902'))).toBe(true);
    expect(await textOf(page.locator('#case-call'))).toMatch(/\d+ more exchanges are in evidence.json/);
  });

  test('sees the input that crashes a tool, and the case that replays it', async () => {
    const page = await open((await runCli(['fuzz', example('buggy.js'), '--seed', '1'])).evidence);
    expect(await top(page)).toMatch(/threw an exception .*search_notes .*\{"query":".+"\}, got Invalid regular/);
    const marks = await page.locator('.card.failure mark').allTextContents();
    expect(marks.join()).toContain('Invalid regular');
    expect(marks).not.toContain('HTTP 200');
    await page.locator('.card.failure').getByText('Reproduce it').click();
    expect(await textOf(page.locator('.card.failure .rerun'))).toMatch(/--cases \S+\/fuzz-search_notes-no-crash.yaml/);
  });

  test('sees how a recorded answer changed, where it is kept, and how to accept it', async () => {
    const cases = [join(ROOT, 'test/released/1/recorded/modern.yaml')];
    const page = await open(await run(example('buggy.js'), { cases, onlyCases: true }));
    const card = page.locator('.card.failure', { hasText: 'result.tools[0].name' });
    expect(await textOf(card)).toMatch(/modern.yaml:\d+ .*--update-cases .*- "forecast" \+ "search_notes"/);
  });

  test('sees in one report the eras, the hosts that refuse, and what breaks callers', async () => {
    const against = join(scratch({ 'before.json': JSON.stringify(faulty) }), 'before.json');
    const args = ['--era', 'all', '--hosts', 'all', '--against', against, '--only', 'hosts.*,against.*'];
    const page = await open((await runCli(['run', example('buggy.js'), ...args])).evidence, PHONE);
    expect(await top(page)).toMatch(
      /tool is gone .*list_cities .*more like it · era: modern.*\d+ breaking.* modern \S+ and legacy \S+ tested/i,
    );
    const result = page.locator('#summary tr', { hasText: 'OpenAI API (strict)' }).first().getByText('refuses');
    await result.scrollIntoViewIfNeeded();
    expect(await isInView(result)).toBe(true);
  });
});

describe('an operator', () => {
  test("is led to the proxy's change, with the server's rules folded under it", async () => {
    const request = ({ headers }) => {
      if (headers['mcp-name']) headers['mcp-name'] = 'other';
    };
    const page = await open(await judgeRelay({ request }, { only: ['golden-call-tools', 'negative-unknown-*'] }));
    expect(await top(page)).toMatch(/Fail The proxy changed a request header.* Mcp-Name .*at fault: the proxy/);
    expect(await top(page)).toContain('Origin mcp-conform-reference');
    expect(await page.locator('.card.failure > summary code').allTextContents()).toEqual(['proxy.request-header']);
    const card = page.locator('.card.failure');
    expect(await textOf(card)).toMatch(/Fix Forward the header as it is.* As a consequence, error\.defined-meaning/);
    expect(await card.locator('del, ins').allTextContents()).toEqual(
      expect.arrayContaining([expect.stringMatching(/^Mcp-Name: \w/), 'mcp-name: other']),
    );
  });

  test.each([
    ['a member that is lost', ({ result }) => delete result?.tools?.[0]?.description, 'del', /"description"/],
    ['a change within an event', ({ params }) => params?.total && params.total++, 'ins', /"total"/],
  ])('sees %s marked in a pane', async (_, message, tag, words) => {
    const page = await open(await judgeRelay({ message }, { only: ['golden-list-tools', 'golden-call-tools'] }));
    const marked = page.locator(`.card.failure .pane :is(${tag}, mark):visible`);
    expect((await marked.allTextContents()).join('\n')).toMatch(words);
    expect(await page.locator('.card.failure .pane :is(del, ins):visible').count()).toBeGreaterThan(0);
  });

  test('sees which awkward payload the proxy damaged, and on which side', async () => {
    const message = ({ result }) => {
      for (const block of result?.content ?? []) block.text = block.text?.normalize('NFC');
    };
    const page = await open(await judgeRelay({ message }, { only: ['proxy-payload-text'], skip: [] }));
    expect(await top(page)).toMatch(
      /proxy\.payload-text .*expected .*e\\u0301.*, got .*at fault: the proxy changed the reply/,
    );
    expect(await page.locator('.card.failure .pane :is(del, ins):visible').count()).toBeGreaterThan(0);
    expect(await deadLinks(page)).toEqual([]);
  });

  test('is told that the authorization server is at fault', async () => {
    const after = ({ path, body }) => path.startsWith('/.well-known/') && delete body.response_types_supported;
    const chain = await chainFor({ after });
    const page = await open(
      await run(chain.url, { only: ['golden-sign-in', 'golden-issuer-*'], oauth: oauthFor(chain) }),
    );
    expect(await top(page)).toMatch(/oauth\.metadata-shape .*at fault: authorization server/);
    expect(await deadLinks(page)).toEqual([]);
  });
});

describe('a release manager', () => {
  async function decided(edit) {
    const { input, cases, target } = JSON.parse(readFileSync(join(ROOT, 'test/released/1/evidence/gate.json'), 'utf8'));
    for (const facts of input.evidence)
      Object.assign(facts, {
        standing: 'pass',
        failures: [],
        baselined: [],
        differences: [],
        only: [],
        hollow: undefined,
        callsNoTool: false,
      });
    edit(input);
    return sealed([], { job: 'gate', era: undefined, input, cases, target });
  }

  test('sees on a phone which input forces a rollback, though each passed its own run', async () => {
    const difference = { probe: 'sdk', kind: 'dropped', path: 'result.hint', meaning: 'additive', case: 'plain' };
    const lossy = ({ evidence }) =>
      evidence.push({ ...evidence[0], file: 'sdk', job: 'client', differences: [difference] });
    const page = await open(await decided(lossy), PHONE);
    expect(await top(page)).toMatch(
      /Rollback The sdk evidence blocks the release .*dropped result.hint.* Roll back from/,
    );
    expect(await textOf(page.locator('header .paste'))).toContain('1.4.2');
    const row = page.getByRole('group', { name: 'Inputs' }).locator('tr.fault');
    expect(await textOf(row)).toMatch(/sdk blocks the release client: pass/);
    await row.scrollIntoViewIfNeeded();
    expect(await isInView(row.getByText('blocks the release'))).toBe(true);
  });

  test('sees what a hold waits for, and no word of an unfinished run', async () => {
    const page = await open(await decided((input) => input.attestations.pop()));
    expect(await top(page)).toMatch(/Hold there is no verified attestation of a rollback target.* 1 check in doubt/);
    expect(await page.locator('body').textContent()).not.toMatch(/did not finish|not judged|could not run/);
  });
});
