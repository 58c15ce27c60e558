// The reference server with long tool results: node bench/large.js <rows in each result>
import { startMutant } from '../test/support/mutant.js';

const row = (id) => ({
  id,
  name: `Customer ${id}`,
  note: `Ordered "${id % 97}" crates of apples, to be sent by rail.`,
});
const text = JSON.stringify(Array.from({ length: Number(process.argv[2]) }, (_, id) => row(id)));
const { url } = await startMutant({
  results: { 'tools/call': ({ content }) => content?.push({ type: 'text', text }) },
});
console.log(url);
