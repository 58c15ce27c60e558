import type { Json } from '../../model/json.ts';
import type { Answer, Id } from '../front/messages.ts';

/** The requests of one client that are still running, for transports that cancel by `notifications/cancelled`. */
export class Running {
  readonly #requests = new Set<{ id: Id; cancellation: AbortController }>();

  /** Resolves to undefined if the request was cancelled, since it must then get no response. */
  async track(id: Id, work: (signal: AbortSignal) => Promise<Answer>): Promise<Answer | undefined> {
    const request = { id, cancellation: new AbortController() };
    this.#requests.add(request);
    const outcome = await work(request.cancellation.signal);
    this.#requests.delete(request);
    return request.cancellation.signal.aborted ? undefined : outcome;
  }

  cancel(requestId: Json | undefined): void {
    for (const { id, cancellation } of this.#requests) if (id === requestId) cancellation.abort();
  }

  cancelAll(): void {
    for (const { cancellation } of this.#requests) cancellation.abort();
  }
}
