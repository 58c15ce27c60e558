import { createParser } from 'eventsource-parser';
import { now, type StreamEvent } from '../model/wire.ts';

/** Comments and unknown fields. The parser builds an Error for each unknown one, which a flood makes slow. */
const IGNORED_LINES = /(?<=\n)(?!(?:data|event|id|retry)[:\n])[^\n]+\n/g;

/** Returns the function that takes the stream's text, split anywhere. */
export function readSse(onEvent: (event: StreamEvent) => void): (text: string) => void {
  let retry: number | undefined;
  const parser = createParser({
    onRetry(ms) {
      retry = ms;
    },
    onEvent({ data, event, id }) {
      const recorded: StreamEvent = { at: now(), data: data.slice(0, -1) };
      if (event !== undefined) recorded.event = event;
      if (id !== undefined) recorded.id = id;
      if (retry !== undefined) recorded.retry = retry;
      retry = undefined;
      if (data !== '' || id !== undefined || recorded.retry !== undefined) onEvent(recorded);
    },
  });

  let previous = '';
  return (text) => {
    if (text === '') return;
    const skipsFirst = (previous === '' && text[0] === '\uFEFF') || (previous === '\r' && text[0] === '\n');
    // Most of a long event has no line end, and the patterns below are slow to search it.
    if (!skipsFirst && !text.includes('\n') && !text.includes('\r')) {
      previous = text.slice(-1);
      return parser.feed(text);
    }
    // The parser holds back a final CR until more arrives, which would delay or lose an event.
    const lines = text.slice(skipsFirst ? 1 : 0).replace(/\r\n?/g, '\n');
    const blankLines = previous === '\r' || previous === '\n' ? /(?<=^|\n)\n+/g : /(?<=\n)\n+/g;
    previous = text.slice(-1);
    // It also drops blocks without data, so each block gets one empty data line, taken off again above.
    parser.feed(lines.replace(blankLines, 'data:\n\n').replace(IGNORED_LINES, ''));
  };
}
