import { isObject, type Json, type JsonObject } from '../../../model/json.ts';
import { invalidParams } from '../../front/errors.ts';
import { requireFeatures } from '../capabilities.ts';
import { confirmation, form, type Question, roots, sampling } from '../questions.ts';
import { type Call, READ_ONLY, type Tool, text, WRITES } from './tool.ts';

/** Asks the questions, or, on a retry that answers them all, hands the answers to `finish`. */
function round<Answers extends object>(
  { params, states, binding }: Call,
  questions: { [Key in keyof Answers]: Question<Answers[Key]> },
  finish: (answers: Answers) => JsonObject,
): JsonObject {
  const asked = Object.entries<Question<unknown>>(questions);
  requireFeatures(params, ...asked.map(([, { needs }]) => needs));
  const { inputResponses: responses = {}, requestState } = params;
  if (!isObject(responses)) throw invalidParams('inputResponses must be an object');
  const answers = asked
    .filter(([key]) => responses[key] !== undefined)
    .map(([key, { read }]) => [key, read(responses[key] as Json)]);
  if (requestState !== undefined && answers.length === asked.length) return finish(Object.fromEntries(answers));
  return {
    resultType: 'input_required',
    inputRequests: Object.fromEntries(asked.map(([key, { request }]) => [key, request])),
    requestState: states.issue(binding),
  };
}

const whoIsThere = form('Who should be greeted?', {
  type: 'object',
  properties: { name: { type: 'string', description: 'A name to greet.' } },
  required: ['name'],
});

export const roundTools: Tool[] = [
  {
    name: 'greet',
    description: 'Asks the user for a name and greets them.',
    annotations: READ_ONLY,
    properties: { greeting: { type: 'string', description: 'The word to greet with.', default: 'Hello' } },
    run: (call) =>
      round(call, { who: whoIsThere }, ({ who }) => text(`${call.args.greeting}, ${who?.name ?? 'stranger'}!`)),
  },
  {
    name: 'consult',
    description: "Puts a question to the client's model and lists the client's roots.",
    annotations: READ_ONLY,
    properties: { question: { type: 'string', description: 'What to ask.', default: 'What is MCP?' } },
    run: (call) =>
      round(call, { opinion: sampling(String(call.args.question)), roots }, (answers) =>
        text(`The model said: ${answers.opinion}\nRoots: ${answers.roots.join(', ')}`),
      ),
  },
  {
    name: 'redeem',
    description: 'Redeems a voucher once the user confirms. Each confirmation works once.',
    annotations: WRITES,
    properties: { voucher: { type: 'string', description: 'The voucher to redeem.', default: 'welcome' } },
    run: (call) =>
      round(call, { confirmed: confirmation('Redeem the voucher?') }, ({ confirmed }) => {
        call.states.spend(String(call.params.requestState));
        return text(confirmed ? `Redeemed ${call.args.voucher}.` : 'Nothing was redeemed.');
      }),
  },
];
