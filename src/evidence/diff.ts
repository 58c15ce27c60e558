import { directViews } from '../judge/views.ts';
import { changesBetween, excerptOf } from '../model/changes.ts';
import { provedEras, runsIn } from '../model/eras.ts';
import type { Evidence } from '../model/evidence.ts';
import type { Json, JsonObject } from '../model/json.ts';
import type { Recording } from '../model/recording.ts';
import { LIST_METHODS, LISTS } from '../protocol/constants.ts';
import { listingsIn } from '../protocol/listing.ts';
import type { View } from '../protocol/view.ts';
import { isOpening } from '../protocol/view.ts';

export interface Difference {
  section: string;
  kind: 'added' | 'removed' | 'changed';
  name: string;
  /** For a change: where within the named thing, and both values. */
  path?: string;
  before?: string;
  after?: string;
}

type Section = Map<string, Json | undefined>;

/** A job's own sections by title, each with the things in it by name. */
export type DiffSections = (evidence: Evidence) => Record<string, Section>;

const mapOf = (object: object): Section => new Map(Object.entries(object));

/** How each step of each case was answered, without the ids, times and payloads that differ between runs. */
function repliesOf(views: View[]): Section {
  const replies = new Map<string, Set<string>>();
  for (const { exchange, status, code, result } of views) {
    const name = [exchange.case, exchange.label].filter(Boolean).join(': ');
    const parts = [status && `HTTP ${status}`, code !== undefined && `error ${code}`, result && 'result'];
    const reply = parts.filter(Boolean).join(' ') || 'no reply';
    if (!exchange.response?.clipped) replies.set(name, (replies.get(name) ?? new Set<string>()).add(reply));
  }
  return new Map([...replies].map(([name, kinds]) => [name, [...kinds].sort().join(', ')]));
}

/** What the server offered and answered in one era. */
function offerIn(recording: Recording): Record<string, Section> {
  const views = directViews(recording);
  const listings = listingsIn(views);
  const lists = LIST_METHODS.map((method) => {
    const items = listings.find((listing) => listing.method === method)?.items ?? [];
    const { member, key } = LISTS[method];
    return [member, new Map(items.map((item): [string, JsonObject] => [String(item[key]), item]))];
  });
  return {
    server: mapOf(views.find(isOpening)?.result ?? {}),
    ...Object.fromEntries(lists),
    replies: repliesOf(views),
  };
}

function sectionsOf(evidence: Evidence, own?: DiffSections): Record<string, Section> {
  const { verdict, job, target, settings, tool, casesDigest, findings, results } = evidence;
  const [first, second] = runsIn(evidence);
  const proved = (member: 'chosen' | 'revision') =>
    provedEras(evidence)
      .map((era) => era[member])
      .join(' and ') || undefined;
  const legacy = Object.entries(second ? offerIn(second.recording) : {});
  return {
    run: mapOf({
      verdict,
      job,
      target,
      era: proved('chosen'),
      revision: proved('revision'),
      settings,
      tool,
      cases: casesDigest,
    }),
    findings: new Map(
      findings.map(({ rule, severity, case: name, subject, path }) => {
        const where = [name, subject, path?.replace(/\[\d+\]/g, '[]')].filter(Boolean).join(', ');
        return [`${rule} (${severity}) in ${where}`, true];
      }),
    ),
    cases: new Map(results.map(({ name, outcome }) => [name, outcome])),
    ...offerIn(first.recording),
    ...Object.fromEntries(legacy.map(([title, section]) => [`${title} in the legacy era`, section])),
    ...own?.(evidence),
  };
}

/** Placeholders are numbered anew in each run. */
function unnumbered(evidence: Evidence): Evidence {
  return JSON.parse(JSON.stringify(evidence).replace(/\[redacted-\d+\]/g, '[redacted]'));
}

/** What differs between two runs, apart from timing. */
export function diffEvidence(earlier: Evidence, later: Evidence, own?: DiffSections): Difference[] {
  const afterwards = sectionsOf(unnumbered(later), own);
  return Object.entries(sectionsOf(unnumbered(earlier), own)).flatMap(([section, before]) => {
    const after = afterwards[section];
    // An era that only one run tested shows under `run`.
    if (!after) return [];
    return [...new Set([...before.keys(), ...after.keys()])].flatMap((name): Difference[] => {
      if (before.has(name) && after.has(name)) {
        return changesBetween(before.get(name), after.get(name), { sorted: true }).map((change) => ({
          section,
          kind: 'changed',
          name,
          ...excerptOf(change),
        }));
      }
      // Steps come and go with the cases and tools, which have sections of their own.
      return section.startsWith('replies') ? [] : [{ section, kind: before.has(name) ? 'removed' : 'added', name }];
    });
  });
}
