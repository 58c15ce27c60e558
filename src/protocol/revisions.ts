/** What each revision of the specification adds to the one before it, and drops. Oldest first. */
const TABLE = [
  { revision: '2024-11-05', adds: [], drops: [] },
  { revision: '2025-03-26', adds: ['streamableHttp', 'batches'], drops: [] },
  {
    revision: '2025-06-18',
    adds: [
      'versionHeader',
      'bindingNegotiation', // Using only what was negotiated is a MUST, no longer a SHOULD.
      'structuredContent',
      'elicitation',
      'resourceLinks',
      'titles',
      'embeddedNeedsResources',
      'lastModified',
      'metaKeys', // `_meta` is on descriptors and content too, and its keys have a format.
      'resourceServer', // Protected resource metadata, and tokens bound to an audience.
      'metadataInChallenge', // A 401 must point to the metadata; a well-known URI alone is not enough.
    ],
    drops: ['batches'],
  },
  {
    revision: '2025-11-25',
    adds: [
      'icons',
      'implementationDetails',
      'toolNameFormat',
      'defaultDialect',
      'scopeChallenges',
      'wellKnownResource', // A client looks for resource metadata at the well-known URIs too.
      'clientDocuments', // A client's id may be the URL of its metadata.
      'originStatus', // A foreign Origin gets 403, not just any refusal.
      'streamPolling', // A stream opens with a priming event, and may be closed before its response.
      'builtInTasks',
      'elicitationModes', // URL mode; in a form, defaults for every type and choices of several.
      'elicitationIds',
      'samplingTools', // Also lists of blocks, and the sampling.context capability.
      'reverseDnsKeys',
    ],
    drops: ['metadataInChallenge'],
  },
  {
    revision: '2026-07-28',
    adds: ['stateless', 'mirroredHeaders', 'cacheHints', 'extensions', 'resultServerInfo', 'anyJsonSchema'],
    drops: ['builtInTasks', 'streamPolling', 'elicitationIds'],
  },
] as const;

export type Feature = (typeof TABLE)[number]['adds'][number];

/** Oldest first. */
export const REVISIONS: readonly string[] = TABLE.map(({ revision }) => revision);

const rowsWhich = (change: 'adds' | 'drops') =>
  new Map<Feature, string>(TABLE.flatMap((row) => row[change].map((feature) => [feature, row.revision] as const)));
const [ADDED, DROPPED] = [rowsWhich('adds'), rowsWhich('drops')];

/** Revisions are dates, so their order is that of their text. */
export const isAtLeast = (revision: string, oldest = ''): boolean => revision >= oldest;

export const firstWith = (feature: Feature): string => ADDED.get(feature) as string;

/** The revision that dropped a feature. */
export const firstWithout = (feature: Feature): string => DROPPED.get(feature) as string;

/** The revision just before the one that added a feature. */
export const lastBefore = (feature: Feature): string => REVISIONS[REVISIONS.indexOf(firstWith(feature)) - 1] as string;

/** A revision that is not in the table is taken to be like the nearest older one. */
export function has(revision: string, feature: Feature): boolean {
  const dropped = DROPPED.get(feature);
  return isAtLeast(revision, firstWith(feature)) && !(dropped && isAtLeast(revision, dropped));
}

export const NEWEST_LEGACY = lastBefore('stateless');
export const OLDEST_TESTED = firstWith('streamableHttp');

/** Whether a value names a published legacy revision, tested or not. */
export function isLegacyRevision(value: unknown): boolean {
  return REVISIONS.some((revision) => revision === value && !has(revision, 'stateless'));
}
