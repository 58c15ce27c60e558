// Scenarios share a process, in which a client carries what it has learnt from one to the next.
import { expect, test } from 'vitest';
import { judgedClient } from '../client/rig.js';
import { BROKEN } from '../client/variants.js';

const NEVER_SHARED = ['refused-*', 'fallback-*', 'legacy-*', 'payloads-*', 'oauth-*'];
/** A client that caches without its cursor would page until the timeout. */
const PAGED = ['pages', '*-cursor'];
const REMEMBERING = /^client\.(cache-|server-capabilities|header-mismatch|unresolved-ref|no-network)/;
const variants = Object.entries(BROKEN).filter(([, { rules }]) => rules.some((rule) => REMEMBERING.test(rule)));

test.each(variants)('sharing does not hide that a client %s', async (name, { rules, options }) => {
  const { findings } = await judgedClient(name, { ...options, skip: [...NEVER_SHARED, ...PAGED] });
  expect(findings.map(({ rule }) => rule)).toEqual(expect.arrayContaining(rules));
});
