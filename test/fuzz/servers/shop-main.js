// Usage: node shop-main.js <1|2, the SDK's major version> <stdio|port> [bug...]
import { createServer } from 'node:http';
import { shop } from './shop.js';

const [major, where, ...bugs] = process.argv.slice(2);
if (major === '1') {
  const { StdioServerTransport } = await import('@modelcontextprotocol/sdk/server/stdio.js');
  await shop(await import('@modelcontextprotocol/sdk/server/mcp.js'), bugs)().connect(new StdioServerTransport());
} else {
  const sdk = await import('@modelcontextprotocol/server');
  if (where === 'stdio') (await import('@modelcontextprotocol/server/stdio')).serveStdio(shop(sdk, bugs));
  else {
    const { toNodeHandler } = await import('@modelcontextprotocol/node');
    createServer(toNodeHandler(sdk.createMcpHandler(shop(sdk, bugs)))).listen(Number(where), '127.0.0.1', () =>
      console.log('Listening'),
    );
  }
}
