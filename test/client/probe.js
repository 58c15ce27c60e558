// node probe.js [variant] <url>
import { text } from 'node:stream/consumers';
import { Client, parse, stringify } from './client.js';
import { LOSSY } from './lossy.js';
import { BROKEN, LEGAL } from './variants.js';

const [url, name] = process.argv.slice(2).reverse();
const client = new Client(url);
// A variant's methods reach the correct ones through `super`.
if (name)
  Object.assign(client, Object.setPrototypeOf(LEGAL[name] ?? { ...BROKEN, ...LOSSY }[name].methods, Client.prototype));

const { calls } = parse(await text(process.stdin));
const connected = client.connect();
for (const { method, params } of calls) {
  const line = await connected
    .then(() => client.call(method, params))
    .then(
      (result) => ({ result }),
      (error) => ({ error: String(error) }),
    );
  console.log(stringify(line));
}
