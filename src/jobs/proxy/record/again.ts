import { capturedBy, matches } from '../../../cases/answers.ts';
import { withCaptures } from '../../../cases/captures.ts';
import { HANDLES } from '../../../cases/compare.ts';
import { periodSoFar } from '../../../cases/deadlines.ts';
import type { Link } from '../../../cases/follow.ts';
import { keyOf, together } from '../../../cases/marks.ts';
import { viewsOf } from '../../../cases/recorded.ts';
import { answerOf } from '../../../cases/regression.ts';
import { isScalar, selected } from '../../../cases/select.ts';
import { substituted } from '../../../cases/variables.ts';
import type { RecordedCase, RecordedStep, Selector } from '../../../model/case.ts';
import { dig, type JsonObject, jsonText } from '../../../model/json.ts';
import { holdsPlaceholder } from '../../../protocol/placeholders.ts';
import type { View } from '../../../protocol/view.ts';
import type { Document } from './transcripts.ts';

// A file that is recorded again keeps what it had gained since its first recording.

const read = (document: Document): View[] => viewsOf({ ...document, findings: [] } as RecordedCase);

/** A label may hold a generated id, where the request has a variable. */
const asksAlike = (old: RecordedStep | undefined, step: RecordedStep): old is RecordedStep =>
  old !== undefined &&
  (old.label === step.label ||
    (dig(old.request, 'method') === dig(step.request, 'method') &&
      jsonText(dig(old.request, 'params')) === jsonText(dig(step.request, 'params'))));

const sent = ({ identity, headers, request, capture = {} }: RecordedStep): string =>
  jsonText([identity, headers, request, Object.keys(capture).sort()]);

/** Any cursor or redacted value agrees with another, but a later request holds the new one. */
function givesHandle({ result }: View): boolean {
  const text = jsonText(result) ?? '';
  return holdsPlaceholder(text) || HANDLES.some((name) => text.includes(`"${name}"`));
}

/** The captures that only the old file has, with the values that they find in the new recording. */
function addedLinks(fresh: Document, olds: RecordedStep[], views: View[]): Link[] {
  const values: JsonObject = { ...fresh.recordedValues };
  return fresh.steps.flatMap((step, from) => {
    const old = olds[from];
    const captures = asksAlike(old, step) ? Object.entries<Selector>(old.capture ?? {}) : [];
    return captures.flatMap(([name, written]): Link[] => {
      const selector = substituted(written, values);
      const value = selected(views[from] as View, selector);
      if (name in values || !isScalar(value)) return [];
      values[name] = value;
      return [{ name, value, from, selector }];
    });
  });
}

/** The new recording with the old file's checks and marks. A step whose old answer still holds stays as it was. */
export function withAdditions(heard: Document, old: Partial<Document>): Document {
  const olds = old.steps ?? [];
  const views = read(heard);
  const fresh = withCaptures(heard, addedLinks(heard, olds, views));
  const values: JsonObject = {};
  const steps = fresh.steps.map((step, index): RecordedStep => {
    const [earlier, view] = [olds[index], views[index] as View];
    Object.assign(values, capturedBy(step, view));
    if (!asksAlike(earlier, step)) return step;
    const [before] = read({ ...fresh, recordedValues: undefined, steps: [earlier] });
    const answer = substituted(answerOf(before as View, earlier), values);
    const holds = answer.body && matches({ ...answer, period: periodSoFar(), checks: undefined }, view);
    if (holds && sent(earlier) === sent(step) && !givesHandle(view)) return earlier;
    // A deadline may have moved.
    const renewed = earlier.mayDiffer?.map((mark) => step.mayDiffer?.find((own) => keyOf(own) === keyOf(mark)) ?? mark);
    const { mayDiffer, anyOrder } = together({ ...earlier, mayDiffer: renewed }, step);
    const { checks } = earlier;
    return { ...step, checks, ...(mayDiffer.length > 0 && { mayDiffer }), ...(anyOrder.length > 0 && { anyOrder }) };
  });
  const isSame = steps.length === olds.length && steps.every((step, index) => jsonText(step) === jsonText(olds[index]));
  return { ...old, ...fresh, recordedValues: isSame ? old.recordedValues : fresh.recordedValues, steps };
}
