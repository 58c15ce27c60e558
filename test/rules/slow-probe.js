// The correct client, with every request leaving a few hundred milliseconds late.
import { setTimeout as pause } from 'node:timers/promises';
import { Client } from '../client/client.js';

const { send } = Client.prototype;
Client.prototype.send = async function (...given) {
  await pause(300);
  return send.apply(this, given);
};
await import('../client/probe.js');
