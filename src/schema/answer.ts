/** Why a value breaks a schema. `steps` lead from the value to the part that does. */
export type Failure = { message: string; steps: (string | number)[] };
/** Why it cannot be told. */
export type Doubt = { reason: string };
export type Answer = true | Failure | Doubt;

/** The text behind a placeholder might meet a constraint or not, which matters under `not`, `if` and `oneOf`. */
export const WITHHELD: Doubt = { reason: 'a string is withheld' };

export const isFailure = (answer: Answer): answer is Failure => answer !== true && 'message' in answer;

export const failure = (keyword: string, ...steps: Failure['steps']): Failure => ({
  message: `does not satisfy ${keyword}`,
  steps,
});

/** An answer about a member or an item, as an answer about what holds it. */
export const within = (step: string | number, answer: Answer): Answer =>
  isFailure(answer) ? { ...answer, steps: [step, ...answer.steps] } : answer;

export function every<T>(items: Iterable<T>, test: (item: T) => Answer): Answer {
  let answer: Answer = true;
  for (const item of items) {
    const one = test(item);
    if (isFailure(one)) return one;
    if (one !== true && (answer === true || answer === WITHHELD)) answer = one;
  }
  return answer;
}

/** Whether the number of answers that hold is between `least` and `most`. */
export function countIn(answers: Answer[], least: number, most: number, keyword: string): Answer {
  const certain = answers.filter((answer) => answer === true).length;
  const doubts = answers.filter((answer) => answer !== true && !isFailure(answer));
  const possible = certain + doubts.length;
  if (Math.max(certain, least) > Math.min(possible, most)) return failure(keyword);
  if (certain >= least && possible <= most) return true;
  return doubts.includes(WITHHELD) ? WITHHELD : (doubts[0] as Doubt);
}
