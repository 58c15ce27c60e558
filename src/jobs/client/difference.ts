import type { DiffSections } from '../../evidence/diff.ts';
import { objectsOf } from '../../model/json.ts';
/** One thing that a client changed between the wire and its caller. The evidence lists them at `derived.differences`. */
export type Difference = {
  probe: string;
  case: string;
  /** Where in the response, such as `result.tools[0].futureHint`. The pages of a list count as one result. */
  path: string;
  /** `lifted`: the caller gets it in another place or form, such as a renamed member or an exception. */
  kind: 'lifted' | 'synthesised' | 'dropped' | 'changed';
  /** `additive`: a member that the specification does not define. `semantic`: the caller is told something else. */
  meaning: 'bookkeeping' | 'additive' | 'semantic';
};

export const diffSections: DiffSections = ({ derived }) => {
  const all = objectsOf(derived.differences) as Difference[];
  return {
    differences: new Map(all.map(({ case: name, path, kind, meaning }) => [`${kind} ${path} in ${name}`, meaning])),
  };
};
