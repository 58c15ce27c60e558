// node probe.js [variant] <url>
import { text } from 'node:stream/consumers';
import { Client, parse, stringify } from './client.js';
import { LOSSY } from './lossy.js';
import { CARELESS, SigningClient } from './signing-in.js';
import { BROKEN, LEGAL } from './variants.js';

const [url, name] = process.argv.slice(2).reverse();
const { calls, oauth } = parse(await text(process.stdin));
const Correct = name === 'signs in' || name in CARELESS ? SigningClient : Client;
const client = new Correct(url, oauth);
const methods = LEGAL[name] ?? { ...BROKEN, ...LOSSY, ...CARELESS }[name]?.methods;
// A variant's methods reach the correct ones through `super`.
if (name && name !== 'signs in') Object.assign(client, Object.setPrototypeOf(methods, Correct.prototype));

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
