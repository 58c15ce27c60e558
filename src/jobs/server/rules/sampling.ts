import { type Check, defineRules, must, type Rule, should } from '../../../judge/define.ts';
import { dig, isObject, type JsonObject, objectsOf } from '../../../model/json.ts';
import { firstWith } from '../../../protocol/revisions.ts';
import type { View } from '../../../protocol/view.ts';
import type { Asked } from './elicit.ts';

const SAMPLING = 'client/sampling';

export const samplingRules: Rule[] = defineRules(
  { era: 'both', since: firstWith('samplingTools'), needs: 'a tool, prompt or resource that samples' },
  {
    'sampling.request-shape': must(
      'schema#createmessagerequestparams',
      'A sampling request has messages and maxTokens.',
      'Send both, and keep priorities from 0 to 1.',
      { since: undefined },
    ),
    'sampling.tools-declared': must(
      `${SAMPLING}#tools-in-sampling`,
      'Tools are offered only to a client that declared sampling.tools.',
      'Check the capability before sending tools or toolChoice.',
    ),
    'sampling.include-context': should(
      `${SAMPLING}#capabilities`,
      'includeContext is "none" or absent.',
      'Leave includeContext out.',
    ),
    'sampling.tool-results-alone': must(
      `${SAMPLING}#tool-result-messages`,
      'Tool results have a message to themselves.',
      'Move other blocks to a message of their own.',
    ),
    'sampling.tool-use-answered': must(
      `${SAMPLING}#tool-use-and-result-balance`,
      'Each tool use is followed by its result.',
      'Follow the message with a user message holding every tool_result.',
    ),
  },
);

function blocksOf(message: JsonObject | undefined, type?: string): JsonObject[] {
  return objectsOf([message?.content ?? null].flat()).filter((block) => type === undefined || block.type === type);
}

export function checkSampling({ params, path, declared }: Asked, view: View, check: Check): void {
  if (declared !== undefined && (params.tools !== undefined || params.toolChoice !== undefined)) {
    check('sampling.tools-declared', isObject(dig(declared, 'sampling', 'tools')), {
      message: `the ${view.modern ? 'request' : 'client'} did not declare sampling.tools`,
      path,
    });
  }
  check('sampling.include-context', (params.includeContext ?? 'none') === 'none', {
    message: 'includeContext has a deprecated value',
    path: `${path}.includeContext`,
    actual: params.includeContext,
  });
  const messages = objectsOf(params.messages);
  for (const [index, message] of messages.entries()) {
    const at = `${path}.messages[${index}]`;
    const results = blocksOf(message, 'tool_result');
    if (results.length > 0)
      check('sampling.tool-results-alone', results.length === blocksOf(message).length, {
        message: 'tool results share a message with other content',
        path: at,
      });
    const next = messages[index + 1];
    for (const { id } of message.role === 'assistant' ? blocksOf(message, 'tool_use') : []) {
      const answered = next?.role === 'user' && blocksOf(next, 'tool_result').some(({ toolUseId }) => toolUseId === id);
      check('sampling.tool-use-answered', answered, {
        message: 'a tool use has no result in the next message',
        path: at,
        actual: id,
      });
    }
  }
}
