import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { discover, listing, TOOL } from '../evidence/recordings.js';
import { brokenRun, SAMPLES, sealed } from '../report/samples.js';
import { openIn, PHONE } from './page.js';
import { installed, launchChromium } from './tools.js';

let browser;
let broken;

beforeAll(async () => {
  broken = await brokenRun();
  browser = await launchChromium();
});
afterAll(() => browser?.close());

const open = (evidence, options) => openIn(browser, evidence, options);

const unfold = (page, selector = 'details') =>
  page.$$eval(selector, (folds) => {
    for (const fold of folds) fold.open = true;
  });
const shownRules = (page) => page.locator('.card:visible > summary code').allTextContents();

test('findings filter by text, kind and area, and nothing leaves the page', async () => {
  const { page, events } = await open(broken);
  const findings = page.locator('#findings');
  const all = await shownRules(page);
  await findings.getByRole('searchbox').fill('CACHESCOPE "shared"');
  expect(await shownRules(page)).toEqual(['cache.scope-value']);
  expect(await findings.locator('output').textContent()).toBe(`1 of ${all.length} shown`);
  await findings.getByRole('searchbox').fill('');
  await findings.locator('[name=area]').selectOption('tools');
  expect(await shownRules(page)).toEqual(['tools.list-shape', 'tools.name-format']);
  await findings.locator('[name=kind]').selectOption('warning');
  expect(await shownRules(page)).toEqual(['tools.name-format']);

  await page.locator('#cases .fold > summary').click();
  await page.locator('#cases [name=kind]').selectOption('failed');
  const failed = broken.results.filter(({ outcome }) => outcome === 'failed');
  expect(await page.locator('.row:visible > summary code').allTextContents()).toEqual(failed.map(({ name }) => name));
  expect(events).toEqual([]);
});

test('without scripts the offending part and the timeline still show', async () => {
  const { page } = await open(broken, { javaScriptEnabled: false });
  const marked = (area) => page.locator(`.card.failure[data-area=${area}] mark:visible`).first().textContent();
  expect(await marked('cache')).toContain('"cacheScope": "shared"');
  expect(await marked('progress')).toContain('"progress": 1');
  expect(await page.locator('.card .timeline > li:visible').count()).toBeGreaterThan(2);
  expect(await page.locator('.filters:visible').count()).toBe(0);
});

test('hostile text is inert even without the content security policy', async () => {
  const { page, events } = await open(await SAMPLES.hostile(), { bypassCSP: true });
  await unfold(page);
  expect(await page.locator('h1').textContent()).toContain('<script>alert(1)</script>');
  expect(await page.locator('img, [onerror], [src]').count()).toBe(0);
  expect(await page.locator('script').count()).toBe(1);
  const links = await page.$$eval('a', (anchors) => anchors.map((anchor) => anchor.getAttribute('href')));
  expect(links.filter((link) => !/^(#|https:\/\/modelcontextprotocol\.io\/)/.test(link))).toEqual([]);
  expect(events).toEqual([]);
});

test('the content security policy stops a script that got in', async () => {
  const { page } = await open(await SAMPLES.pass());
  const ran = await page.evaluate(() => {
    document.body.append(Object.assign(document.createElement('script'), { textContent: 'window.ran = true' }));
    return 'ran' in window;
  });
  expect(ran).toBe(false);
});

test('the three proxy views stand side by side, and under each other on a phone', async () => {
  const { page } = await open(await SAMPLES.proxied());
  const distinct = (side) =>
    page.$$eval(
      '.card .pane',
      (panes, key) => new Set(panes.map((pane) => pane.getBoundingClientRect()[key])).size,
      side,
    );
  expect(await page.locator('.card .title b').allTextContents()).toEqual(['Ingress', 'Origin', 'Egress']);
  expect(await page.locator('.card del').allTextContents()).toEqual([
    'Mcp-Name: lookup',
    'Mcp-Name',
    '    "resultType": "complete",',
  ]);
  expect([await distinct('left'), await distinct('top')]).toEqual([3, 1]);
  await page.setViewportSize(PHONE.viewport);
  expect([await distinct('left'), await distinct('top')]).toEqual([1, 3]);
});

test('nothing is wider than a phone', async () => {
  for (const evidence of [broken, await SAMPLES.hostile()]) {
    const { page } = await open(evidence, PHONE);
    await unfold(page, '.fold, .card, .card details');
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(PHONE.viewport.width);
  }
});

test('one tool can be found among 10,000', async () => {
  const tools = Array.from({ length: 10_000 }, (_, index) => ({ ...TOOL, name: `tool_${index}` }));
  const { page } = await open(await sealed([discover(), listing(tools)]));
  await page.locator('#tools summary').first().click();
  await page.locator('#tools input').fill('tool_9876');
  expect(await page.locator('.tools li:not([hidden])').allTextContents()).toEqual([
    expect.stringMatching(/^tool_9876 never called/),
  ]);
});

test.each(['light', 'dark'])('axe finds nothing in the %s scheme', async (colorScheme) => {
  for (const sample of ['proxied', 'hostile', 'known', 'noCases']) {
    const { page } = await open(await SAMPLES[sample](), { colorScheme });
    await unfold(page);
    await page.evaluate(readFileSync(installed('node/node_modules/axe-core/axe.min.js'), 'utf8'));
    const { violations } = await page.evaluate(() => axe.run());
    expect(violations.map(({ id, nodes }) => `${id}: ${nodes[0].html} ${nodes[0].failureSummary}`)).toEqual([]);
  }
});
