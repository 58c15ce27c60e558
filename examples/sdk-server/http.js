import { createServer } from 'node:http';
import { localhostHostValidation, toNodeHandler } from '@modelcontextprotocol/node';
import handle from './index.js';

const serve = toNodeHandler({ fetch: handle });
const allowsHost = localhostHostValidation();

const server = createServer((request, response) => {
  if (request.url.split('?')[0] !== '/mcp') response.writeHead(404).end();
  else if (allowsHost(request, response)) serve(request, response);
});

server.listen(Number(process.argv[2] ?? 3000), '127.0.0.1', () => {
  console.log(`http://127.0.0.1:${server.address().port}/mcp`);
});
