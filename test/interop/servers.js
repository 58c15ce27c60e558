// The real servers, and how each is started. servers/install.sh puts them in place.
const SOURCES = 'test/interop/servers';
const CACHE = '.cache/interop';
const PACKAGES = `${CACHE}/node/node_modules/@modelcontextprotocol`;
const EVERYTHING = `${PACKAGES}/server-everything/dist/index.js`;

const byArgument = (command) => ({ HTTP: (port) => `${command} ${port}`, stdio: () => `${command} stdio` });

export const SERVERS = {
  '`@modelcontextprotocol/server`': {
    HTTP: (port) => `node ${SOURCES}/sdk-v2.js ${port}`,
    stdio: () => 'node examples/sdk-server/stdio.js',
  },
  '`@modelcontextprotocol/sdk`': byArgument(`node ${SOURCES}/sdk-v1.js`),
  '`server-everything`': {
    HTTP: (port) => `PORT=${port} node --require ./${SOURCES}/loopback.cjs ${EVERYTHING} streamableHttp`,
    stdio: () => `node ${EVERYTHING} stdio`,
  },
  '`server-memory`': { stdio: () => `node ${PACKAGES}/server-memory/dist/index.js` },
  'Python `mcp`': byArgument(`${CACHE}/mcp/bin/python ${SOURCES}/python/mcp_server.py`),
  'Python `fastmcp`': byArgument(`${CACHE}/fastmcp/bin/python ${SOURCES}/python/fastmcp_server.py`),
  'Go SDK': byArgument(`${CACHE}/go-server`),
};
