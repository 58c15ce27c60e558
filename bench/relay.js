// The proxy of the benchmark, in a process of its own: node bench/relay.js <origin port>
import { startEdge } from '../examples/release/edge.js';

console.log((await startEdge(Number(process.argv[2]))).url);
