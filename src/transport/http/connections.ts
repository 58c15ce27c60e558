import type { Limits } from '../../model/limits.ts';
import type { Call, Connection } from '../types.ts';
import { startCall } from './call.ts';
import { HttpClient } from './client.ts';
import type { Endpoint } from './endpoint.ts';

type Closer = (end: 'cancelled' | 'interrupted') => void;

/** The connections of one transport, whether `endpoint` dials a socket or an in-process server. */
export class HttpConnections {
  readonly #closers = new Set<Closer>();
  #closed = false;

  constructor(
    readonly endpoint: Endpoint,
    readonly limits: Limits,
  ) {}

  connect(): Connection {
    const client = new HttpClient(this.endpoint);
    const calls = new Set<Call>();
    const close: Closer = (end) => {
      this.#closers.delete(close);
      for (const call of calls) call.stop(end);
      client.close();
    };
    return {
      send: (request, options) => {
        this.#closers.add(close);
        const call = startCall(client, request, options, this.limits);
        calls.add(call);
        void call.done.then(() => calls.delete(call));
        if (this.#closed) call.stop('interrupted');
        return call;
      },
      close: async () => {
        close('cancelled');
        return true;
      },
    };
  }

  close(): void {
    this.#closed = true;
    for (const close of this.#closers) close('interrupted');
  }
}
