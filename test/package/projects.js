// Projects as teams have them, written with the real SDKs. Each is a map of path to content.
const json = JSON.stringify;

const V2 = `import { McpServer } from '@modelcontextprotocol/server';
function createServer() {
  const server = new McpServer({ name: 'clock', version: '1.0.0' });
  server.registerTool('zone', { annotations: { readOnlyHint: true } }, () => ({ content: [{ type: 'text', text: 'UTC' }] }));
  return server;
}
`;
const V1 = V2.replace('@modelcontextprotocol/server', '@modelcontextprotocol/sdk/server/mcp.js');

export const STDIO = `${V2}import { serveStdio } from '@modelcontextprotocol/server/stdio';
serveStdio(createServer);
`;
const STDIO_V1 = `${V1}import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
await createServer().connect(new StdioServerTransport());
`;

/** It ignores PORT. */
export const LISTENS = `${V2}import http from 'node:http';
import { createMcpHandler } from '@modelcontextprotocol/server';
import { toNodeHandler } from '@modelcontextprotocol/node';
http.createServer(toNodeHandler(createMcpHandler(createServer))).listen(0, '127.0.0.1');
`;
const LISTENS_V1 = `${V1}import { createMcpExpressApp } from '@modelcontextprotocol/sdk/server/express.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
const app = createMcpExpressApp();
app.post('/mcp', async (request, response) => {
  const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined });
  await createServer().connect(transport);
  await transport.handleRequest(request, response, request.body);
});
app.listen(process.env.PORT, '127.0.0.1');
`;

const PYTHON = `from mcp.server import MCPServer
from mcp_types import ToolAnnotations

mcp = MCPServer("clock", log_level="WARNING")

@mcp.tool(annotations=ToolAnnotations(read_only_hint=True))
def zone() -> str:
    return "UTC"
`;

const NEEDS_KEY = `if (process.env.CLOCK_KEY !== 'k-7f3a9c1e55') throw new Error('CLOCK_KEY is not set');\n${STDIO}`;
const manifest = (fields) => json({ type: 'module', ...fields });

/** The name, the files, the arguments of `run`, and the transport and era that it should find. */
export const PROJECTS = [
  ['a stdio entry file', { 'server.js': STDIO }, 'server.js', 'stdio', 'modern'],
  ['a stdio entry file on 1.x', { 'server.js': STDIO_V1 }, 'server.js --era fallback', 'stdio', 'legacy'],
  ['an entry file that listens where it likes', { 'server.js': LISTENS }, 'server.js', 'http', 'modern'],
  [
    'an entry file on 1.x that listens at PORT',
    { 'server.js': LISTENS_V1 },
    'server.js --era fallback',
    'http',
    'legacy',
  ],
  [
    'a package with a bin',
    { 'package.json': manifest({ main: 'index.js', bin: { clock: 'build/cli.js' } }), 'build/cli.js': STDIO },
    '.',
    'stdio',
    'modern',
  ],
  ['a package with a main', { 'package.json': manifest({ main: 'app.js' }), 'app.js': LISTENS }, '.', 'http', 'modern'],
  [
    'a package with a start script',
    { 'package.json': manifest({ scripts: { start: 'node app.js' } }), 'app.js': LISTENS },
    '.',
    'http',
    'modern',
  ],
  ['an exported factory', { 'server.js': `${V2}export default createServer;` }, 'server.js', 'in-process', 'modern'],
  [
    'an exported McpServer',
    { 'server.js': `${V2}export const server = createServer();` },
    'server.js',
    'stdio',
    'modern',
  ],
  [
    'an exported McpServer on 1.x',
    { 'server.js': `${V1}export default createServer();` },
    'server.js --era fallback',
    'stdio',
    'legacy',
  ],
  [
    'TypeScript with path aliases and TSX',
    {
      'package.json': manifest({ main: 'index.js' }),
      'tsconfig.json': `{ // as tsc --init writes it\n"compilerOptions": { "jsxFactory": "h", "paths": { "@/*": ["./src/*"] }, } }`,
      'src/view.tsx': 'const h = (tag: string) => tag;\nexport const zone: string = <utc />;',
      'src/index.ts': `import { zone } from '@/view.js';\n${STDIO.replace("'UTC'", 'zone as string')}`,
    },
    '.',
    'stdio',
    'modern',
  ],
  [
    'a Python project',
    { 'clock.py': `${PYTHON}\nif __name__ == "__main__":\n    mcp.run()\n`, 'main.py': 'print("Hello")' },
    '.',
    'stdio',
    'modern',
  ],
  [
    'a Python script that is not installed',
    {
      'pyproject.toml': '[project.scripts]\r\nclock = "clock.server:mcp.run"\r\n',
      'src/clock/__init__.py': '',
      'src/clock/server.py': PYTHON,
    },
    '.',
    'stdio',
    'modern',
  ],
  [
    'a Python module that only defines its server',
    { 'clock/__init__.py': '', 'clock/data.py': '', 'clock/server.py': `from . import data\n${PYTHON}` },
    'clock/server.py',
    'stdio',
    'modern',
  ],
  ['a Python file that only defines its server', { 'server.py': PYTHON }, 'server.py', 'stdio', 'modern'],
  [
    'a Python file that listens',
    { 'server.py': `${PYTHON}\nmcp.run("streamable-http", port=0)\n` },
    'server.py',
    'http',
    'modern',
  ],
  [
    "a host's config file",
    {
      '.vscode/mcp.json': `\uFEFF{ // ours\r\n"servers": {
        "other": { "command": "touch", "args": ["started"] },
        "clock": { "command": "node", "args": ["server.js"], "cwd": "\${workspaceFolder}/app", "env": { "CLOCK_KEY": "\${env:KEY}" } },
      } }`,
      'app/server.js': NEEDS_KEY,
    },
    '.vscode/mcp.json --server clock',
    'stdio',
    'modern',
  ],
  [
    'a file with env in our config',
    { 'mcp-conform.yaml': `target: server.js\nenv:\n  CLOCK_KEY: \${KEY}\n`, 'server.js': NEEDS_KEY },
    '',
    'stdio',
    'modern',
  ],
];
