// The proxy of the benchmark, which keeps its connections to the origin: node bench/relay.js <origin port>
import { createServer, request } from 'node:http';

const server = createServer((incoming, response) => {
  const { method, url: path, rawHeaders: headers } = incoming;
  const outgoing = request({ host: '127.0.0.1', port: process.argv[2], method, path, headers }, (reply) => {
    response.writeHead(reply.statusCode, reply.rawHeaders);
    if (reply.headers['content-type']?.includes('event-stream')) response.flushHeaders();
    reply.on('error', () => response.destroy()).pipe(response);
  });
  outgoing.on('error', () => response.destroy());
  response.on('close', () => response.writableEnded || outgoing.destroy());
  incoming.pipe(outgoing);
});
server.listen(0, '127.0.0.1', () => console.log(`http://127.0.0.1:${server.address().port}/mcp`));
