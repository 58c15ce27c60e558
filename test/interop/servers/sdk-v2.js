// The example's tools behind the 2.x SDK's own handler, with only the Origin check that its documentation asks for.
import { createServer as createHttpServer } from 'node:http';
import { toNodeHandler } from '@modelcontextprotocol/node';
import { createMcpHandler, localhostAllowedOrigins, originValidationResponse } from '@modelcontextprotocol/server';
import { createServer } from '../../../examples/sdk-server/server.js';

const mcp = createMcpHandler(createServer);
const fetch = async (request) => originValidationResponse(request, localhostAllowedOrigins()) ?? mcp.fetch(request);

createHttpServer(toNodeHandler({ fetch })).listen(Number(process.argv[2]), '127.0.0.1');
