import { statSync } from 'node:fs';
import { withExactIntegers } from '../../../evidence/integers.ts';
import { readPins } from '../../../evidence/pins-file.ts';
import { EvidenceError, readEvidence } from '../../../evidence/read.ts';
import { runsIn } from '../../../model/eras.ts';
import { messageOf, UsageError } from '../../../model/errors.ts';
import type { Evidence } from '../../../model/evidence.ts';
import { readGivenFile } from '../../../yaml/files.ts';
import { type Release, releaseIn, releaseOfPins } from './release.ts';

/** The jobs whose evidence is of one server, listed directly or through a proxy. */
const JOBS = ['run', 'proxy', 'fuzz', 'health'];

/** Undefined for the evidence of another job. */
export const releaseOfEvidence = (evidence: Evidence): Release | undefined =>
  JOBS.includes(evidence.job) ? releaseIn(runsIn(withExactIntegers(evidence))[0].recording) : undefined;

function readSealed(path: string): Release {
  const evidence = readEvidence(path);
  const release = releaseOfEvidence(evidence);
  if (!release) throw new EvidenceError(`it is evidence of ${evidence.job}, not of run`);
  if (release.lists.length === 0) throw new EvidenceError('its run listed nothing, so there is nothing to compare');
  return release;
}

/** Reads the old side of a comparison: an evidence file, its folder, or a pins file. */
export function readRelease(path: string): Release {
  const isFolder = statSync(path, { throwIfNoEntry: false })?.isDirectory();
  // Only evidence has a numeric format. The text is searched, so that a damaged file gets the error of its own kind.
  const isEvidence = isFolder || /^\s*\{.*"format"\s*:\s*\d/s.test(readGivenFile(path).toString());
  try {
    return isEvidence ? readSealed(path) : releaseOfPins(readPins(path));
  } catch (error) {
    if (error instanceof UsageError && isEvidence) throw error;
    if (isEvidence) throw new UsageError(`${path}: ${messageOf(error)}`);
    throw new UsageError(`--against needs evidence or pins, and this is neither: ${messageOf(error)}`);
  }
}
