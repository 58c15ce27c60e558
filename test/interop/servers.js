// The real servers, where each version is pinned, and how each is started. servers/install.sh puts them in place.
const SOURCES = 'test/interop/servers';
const CACHE = '.cache/interop';
const PACKAGES = `${CACHE}/node/node_modules/@modelcontextprotocol`;
const EVERYTHING = `${PACKAGES}/server-everything/dist/index.js`;

const byArgument = (command) => ({ HTTP: (port) => `${command} ${port}`, stdio: () => `${command} stdio` });
const npm = (name, file = 'package.json') => ({ file, line: (version) => `/${name}": "${version}"` });
const python = (name) => ({
  pins: { file: `${SOURCES}/python/${name}-requirements.txt`, line: (version) => `\n${name}==${version}\n` },
  ways: byArgument(`${CACHE}/${name}/bin/python ${SOURCES}/python/${name}_server.py`),
});

export const SERVERS = {
  'TypeScript SDK 2.x': {
    pins: npm('server'),
    ways: { HTTP: (port) => `node ${SOURCES}/sdk-v2.js ${port}`, stdio: () => 'node examples/sdk-server/stdio.js' },
  },
  'TypeScript SDK 1.x': { pins: npm('sdk'), ways: byArgument(`node ${SOURCES}/sdk-v1.js`) },
  '`server-everything`': {
    pins: npm('server-everything', `${SOURCES}/package.json`),
    ways: {
      HTTP: (port) => `PORT=${port} node --require ./${SOURCES}/loopback.cjs ${EVERYTHING} streamableHttp`,
      stdio: () => `node ${EVERYTHING} stdio`,
    },
  },
  '`server-memory`': {
    pins: npm('server-memory', `${SOURCES}/package.json`),
    ways: { stdio: () => `node ${PACKAGES}/server-memory/dist/index.js` },
  },
  'Python `mcp`': python('mcp'),
  'Python `fastmcp`': python('fastmcp'),
  'Go SDK': {
    pins: { file: `${SOURCES}/go/go.mod`, line: (version) => `go-sdk v${version}\n` },
    ways: byArgument(`${CACHE}/go-server`),
  },
};
