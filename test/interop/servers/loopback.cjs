// Preload (node --require) for a server that listens on every interface and has no option for the host.
const { Server } = require('node:net');

const listen = Server.prototype.listen;
Server.prototype.listen = function (where, ...rest) {
  const port = Number(typeof where === 'object' ? where.port : where);
  return listen.call(this, port, '127.0.0.1', ...rest.filter((argument) => typeof argument === 'function'));
};
