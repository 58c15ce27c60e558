import type { KeyObject } from 'node:crypto';
import type { Judge } from '../judge/judge.ts';
import { messageOf } from '../model/errors.ts';
import type { Evidence, Judgement } from '../model/evidence.ts';
import { jsonText } from '../model/json.ts';
import { TOOL_BUILD, TOOL_VERSION } from '../model/package.ts';
import { withExactIntegers } from './integers.ts';
import { EvidenceError, intactEvidence, readEvidence } from './read.ts';
import { type Rejudged, rejudge } from './rejudge.ts';
import { whyUnsigned } from './sign.ts';

export interface VerifyOptions {
  /** The digest of a trusted copy. */
  digest?: string;
  /** The Ed25519 public key that must have signed it. */
  key?: KeyObject;
}

export interface Verification {
  ok: boolean;
  /** Why it does not verify. */
  problems: string[];
  /** What could not be derived again, and is taken from the document. */
  notRederived: string[];
  /** Set when another build of this tool made it, and found something else. Says which build. */
  otherJudge?: string;
  /** Set when the stored exchanges alone yield another verdict. Show it prominently. */
  warning?: string;
  /** What ties the document to its maker. Without it, someone could have rewritten exchanges and digest together. */
  anchor?: 'signature' | 'digest';
  /** Present when the content matches its digest. */
  evidence?: Evidence;
  /** What the stored exchanges yield under today's rules. A decision may rest on nothing else. */
  rederived?: Judgement;
}

const refused = (problem: string, evidence?: Evidence): Verification => ({
  ok: false,
  problems: [problem],
  notRederived: [],
  evidence,
});

/** Names the judge of a document, unless that was this very build. */
function otherMaker({ tool }: Evidence): string | undefined {
  if (tool.version !== TOOL_VERSION) return `version ${tool.version} made it, and this is ${TOOL_VERSION}`;
  return tool.build === TOOL_BUILD ? undefined : `another build of version ${TOOL_VERSION} made it`;
}

/** `source` is a path or a parsed document. Only a file that cannot be read throws, with a UsageError. */
export async function verifyEvidence(
  source: string | object,
  judgeFor: (job: string) => Promise<Judge> | undefined,
  { digest, key }: VerifyOptions = {},
): Promise<Verification> {
  let evidence: Evidence;
  try {
    evidence = typeof source === 'string' ? readEvidence(source) : intactEvidence(source);
  } catch (error) {
    if (error instanceof EvidenceError) return refused(error.message);
    throw error;
  }
  if (digest !== undefined && digest !== evidence.digest) {
    return refused(`its digest is ${evidence.digest}, not the trusted ${digest}`, evidence);
  }
  const unsigned = key && whyUnsigned(evidence, key);
  if (unsigned) return refused(unsigned, evidence);
  const anchor = key ? 'signature' : digest ? 'digest' : undefined;

  const judge = await judgeFor(evidence.job);
  if (!judge) return refused(`its job ${jsonText(evidence.job)} is unknown`);
  const maker = otherMaker(evidence);
  let rejudged: Rejudged;
  try {
    rejudged = rejudge(withExactIntegers(evidence), judge);
  } catch (error) {
    return refused(`its recording cannot be judged: ${messageOf(error)}${maker ? `; ${maker}` : ''}`, evidence);
  }

  const { seen, contradictions, differences, explained, verdictIsUnfounded } = rejudged;
  const confirmed = seen.verdict === evidence.verdict;
  // Anyone can name another build, so that alone excuses only what a change of the rules could explain.
  const excusable = maker !== undefined && (!verdictIsUnfounded || anchor !== undefined);
  const problems = [...(excusable ? [] : differences), ...contradictions];
  if (maker && problems.length > 0) problems.push(`${maker}: use that one, or give --digest or --key`);
  const ok = problems.length === 0;
  return {
    ok,
    problems,
    notRederived: [...explained, ...(excusable ? differences.map((text) => `${text} (${maker})`) : [])],
    otherJudge: differences.length > 0 ? maker : undefined,
    warning:
      ok && !confirmed
        ? `the stored exchanges yield ${seen.verdict}; the verdict ${evidence.verdict} rests on what could not be derived again`
        : undefined,
    anchor,
    evidence,
    rederived: seen,
  };
}
