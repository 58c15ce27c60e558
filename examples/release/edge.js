import { once } from 'node:events';
import { createServer, request } from 'node:http';

/** A small reverse proxy. Set `edge.fault` to "collapse" (400 becomes 500) or "buffer" (streams are held back). */
export async function startEdge(originPort) {
  const edge = { fault: undefined };
  const relay = async (reply, response) => {
    if (edge.fault === 'collapse' && reply.statusCode === 400) {
      reply.resume();
      response.writeHead(500, { 'Content-Type': 'text/html' }).end('<h1>Internal Server Error</h1>');
    } else if (edge.fault === 'buffer') {
      const body = Buffer.concat(await reply.toArray());
      response.writeHead(reply.statusCode, reply.rawHeaders).end(body);
    } else {
      response.writeHead(reply.statusCode, reply.rawHeaders).flushHeaders();
      reply.pipe(response);
    }
  };
  const server = createServer((incoming, response) => {
    const { method, url: path, rawHeaders: headers } = incoming;
    const outgoing = request({ host: '127.0.0.1', port: originPort, method, path, headers, agent: false }, (reply) =>
      relay(reply, response).catch(() => response.destroy()),
    );
    outgoing.on('error', () => response.destroy());
    response.on('close', () => outgoing.destroy());
    incoming.pipe(outgoing);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return Object.assign(edge, {
    url: `http://127.0.0.1:${server.address().port}/mcp`,
    close: () => server.close().closeAllConnections(),
  });
}
