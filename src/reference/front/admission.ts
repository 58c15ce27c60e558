import { isUtf8 } from 'node:buffer';
import type { IncomingMessage } from 'node:http';
import type { Json } from '../../model/json.ts';
import { ErrorCode } from '../../protocol/constants.ts';
import { Refusal, RpcError } from './errors.ts';
import { parseBody } from './messages.ts';

const MAX_BODY_BYTES = 4 * 2 ** 20;

/** Guards against DNS rebinding: a foreign page may not call us, nor may a foreign name that resolves to loopback. */
export function checkOriginAndHost({ headers, socket }: IncomingMessage, allowedHosts: string[] = []): void {
  const trusted = (url: string): boolean => {
    const hostname = URL.parse(url)?.hostname ?? '';
    return ['localhost', '127.0.0.1', '[::1]', ...allowedHosts].includes(hostname);
  };
  if (headers.origin !== undefined && !trusted(headers.origin)) throw new Refusal(403, 'This Origin is not allowed');
  const overLoopback = /^(::1$|(::ffff:)?127\.)/.test(socket.localAddress ?? '');
  if (overLoopback && !trusted(`http://${headers.host}`)) throw new Refusal(403, 'This Host is not allowed');
}

export async function readJsonBody(request: IncomingMessage): Promise<Json> {
  if (!/^application\/json\s*(;|$)/i.test(request.headers['content-type'] ?? '')) {
    throw new Refusal(415, 'Content-Type must be application/json');
  }
  const bytes = await readBytes(request);
  if (!isUtf8(bytes)) throw new RpcError(ErrorCode.parse, 'The message is not UTF-8');
  return parseBody(bytes.toString());
}

// Leaving a `for await` loop early would destroy the socket before the 413 is sent.
function readBytes(request: IncomingMessage): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let size = 0;
    request.on('data', (chunk: Buffer) => {
      size += chunk.length;
      if (size <= MAX_BODY_BYTES) chunks.push(chunk);
      else reject(new Refusal(413, `The body is larger than ${MAX_BODY_BYTES} bytes`));
    });
    request.on('end', () => resolve(Buffer.concat(chunks))).on('error', reject);
  });
}
