import type { Limits } from '../../model/limits.ts';
import type { Connection } from '../types.ts';
import { HttpCall } from './call.ts';
import { Lane } from './lane.ts';
import type { Endpoint } from './request.ts';

type Closer = (end: 'cancelled' | 'interrupted') => void;

/** The connections of one transport, whether `endpoint` dials a socket or an in-process server. */
export class HttpConnections {
  readonly #endpoint: Endpoint;
  readonly #limits: Limits;
  readonly #closers = new Set<Closer>();
  #closed = false;

  constructor(endpoint: Endpoint, limits: Limits) {
    this.#endpoint = endpoint;
    this.#limits = limits;
  }

  connect(): Connection {
    const idle: Lane[] = [];
    const calls = new Set<HttpCall>();
    const close: Closer = (end) => {
      this.#closers.delete(close);
      for (const call of calls) call.stop(end);
      for (const lane of idle.splice(0)) lane.destroy();
    };
    const take = (): Lane => {
      for (let lane = idle.pop(); lane; lane = idle.pop()) {
        if (lane.isReusable) return lane;
        lane.destroy();
      }
      return new Lane(this.#endpoint.dial);
    };
    return {
      send: (request, options) => {
        this.#closers.add(close);
        const release = (reusable: Lane | undefined): void => {
          calls.delete(call);
          if (reusable) idle.push(reusable);
        };
        const call = new HttpCall(request, options, { endpoint: this.#endpoint, limits: this.#limits, take, release });
        calls.add(call);
        if (this.#closed) call.stop('interrupted');
        else call.start();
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
