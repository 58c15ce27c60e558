// What a refusal says that it is for.

const DEMANDS = [
  /\b(?:is|are) (?:required|mandatory|needed)\b|: required\b|\brequired (?:argument|parameter|field|propert)|\bfield required\b/i,
  /\bmust (?:be )?(?:provide|specif|suppl|give|pass|set|include)/i,
  /\b(?:provide|specify|supply|pass|give|needs?|requires?) (?:either|at least one|exactly one|one of)\b/i,
  /\b(?:received|got) undefined\b|\b(?:was|were) not (?:given|provided|specified)\b/i,
];
/** These are advice as often as a demand, so they count only just before the member's name. */
const DEMANDS_BEFORE =
  /\b(?:missing|requires?|needs?|provide|specify|supply|pass)\W+(?:(?:an?|the|argument|parameter|field)\W+)*/;
const ABOUT_DATA =
  /\bnot found\b|\bno (?:such|match|results?)|\bnothing (?:match|found)|\bnot exist|\balready\b|\btoo many\b|\bambiguous\b|\bmore than one\b|\bmultiple\b/i;
const REJECTS =
  /\b(?:unknown|unsupported|invalid|unrecogni[sz]ed|unhandled|unexpected|illegal|must be one of|input should be|not (?:yet )?(?:an? )?(?:supported|implemented|valid|allowed|recogni[sz]ed|handled))\b/i;
/** "Cannot" alone is as often about a record or an upstream. */
const LACKS =
  /\b(?:do(?:es)?|is)(?: not|n't) support|\bno (?:support|handler|implementation) for\b|\b(?:cannot|can't|unable to) (?:handle|(?:group|sort|order|filter|aggregate) by|(?:export|render|format) (?:as|to))\b/i;
/** The value is refused only for the record at hand, or for this caller. */
const DEPENDS =
  /\b(?:transition|already|currently|current|state of|for (?:this|that|your)|on (?:this|that|your)|permission|plan|combin\w+|together|when|while|unless|because|from \S+ to)\b/i;

const quoted = (word: string): string => word.replace(/[^\w\s]/g, '\\$&');
/** `dueDate` and `due_date` are also written "due date". */
const spelled = (name: string): string => quoted(name).replace(/_|\\-|(?<=[a-z])(?=[A-Z])/g, '[ _-]?');

export const mentions = (text: string, word: string): boolean =>
  word.trim() !== '' && word.length < 100 && new RegExp(`(?<![\\w-])${spelled(word)}(?![\\w-])`, 'i').test(text);

/** Whether a refusal says that the member was needed. */
export function demands(text: string, name: string): boolean {
  if (ABOUT_DATA.test(text)) return false;
  if (new RegExp(`${DEMANDS_BEFORE.source}${spelled(name)}\\b|\\b${spelled(name)}\\W+is missing`, 'i').test(text))
    return true;
  return mentions(text, name) && DEMANDS.some((pattern) => pattern.test(text));
}

/** Whether a refusal says that a value is not one that the tool takes, whatever the circumstances. */
export const rejectsValue = (text: string): boolean =>
  (REJECTS.test(text) || LACKS.test(text)) && !DEPENDS.test(text) && !ABOUT_DATA.test(text);
