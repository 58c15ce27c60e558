import { TargetError } from '../model/errors.ts';
import type { OpenOptions } from './options.ts';
import type { Target, Transport } from './types.ts';

/**
 * Throws `UsageError` for a target that is wrongly given and `TargetError` for one that does not start.
 * Aborting `options.signal` closes the transport, which ends its calls as interrupted.
 */
export async function openTransport(target: Target, options: OpenOptions): Promise<Transport> {
  const { signal } = options;
  const transport = await openKind(target, options);
  if (signal?.aborted) {
    await transport.close();
    throw new TargetError('Interrupted before the target was ready.');
  }
  let closing: Promise<void> | undefined;
  const close = (): Promise<void> => {
    signal?.removeEventListener('abort', close);
    closing ??= transport.close();
    return closing;
  };
  signal?.addEventListener('abort', close);
  return { ...transport, close };
}

async function openKind(target: Target, options: OpenOptions): Promise<Transport> {
  switch (target.kind) {
    case 'http':
      return (await import('./http/index.ts')).openHttp(target, options);
    case 'in-process':
      return (await import('./in-process/index.ts')).openInProcess(target, options);
    case 'stdio':
      return (await import('./stdio/index.ts')).openStdio(target, options.limits);
    case 'path':
      return (await import('./resolve/index.ts')).openPath(target, options);
  }
}
