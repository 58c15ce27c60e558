// Stands in for an identity provider: writes a new public key to keys.json, and prints shell lines that set a seal key
// and a token for each role. The private key is not kept. Usage: node issuer.js [file for the key]
import { randomBytes } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { exportJWK, generateKeyPair, SignJWT } from 'jose';

const { publicKey, privateKey } = await generateKeyPair('ES256');
writeFileSync(
  process.argv[2] ?? new URL('keys.json', import.meta.url),
  JSON.stringify({ keys: [await exportJWK(publicKey)] }),
);

console.log(`export GATEWAY_SEAL_KEY=${randomBytes(32).toString('hex')}`);
for (const role of ['admin', 'reader']) {
  const claims = {
    iss: 'https://login.example.com',
    aud: 'http://127.0.0.1:3000/mcp',
    sub: `example-${role}`,
    roles: [role],
  };
  const token = await new SignJWT(claims).setProtectedHeader({ alg: 'ES256' }).setExpirationTime('8h').sign(privateKey);
  console.log(`export ${role.toUpperCase()}_TOKEN=${token}`);
}
