import type { JsonObject } from '../../model/json.ts';

export interface Watcher {
  changed(method: string, params: JsonObject): void;
  /** The server is ending its subscriptions. */
  close?(): void;
}

/** The member of a subscription filter that asks for each list notification. */
export const LIST_CHANGES = new Map([
  ['notifications/tools/list_changed', 'toolsListChanged'],
  ['notifications/prompts/list_changed', 'promptsListChanged'],
  ['notifications/resources/list_changed', 'resourcesListChanged'],
]);
export const RESOURCE_UPDATED = 'notifications/resources/updated';
export const TASK_CHANGED = 'notifications/tasks';

/** Carries each change to every open subscription and legacy session, which pick what they asked for. */
export class Changes {
  readonly #watchers = new Set<Watcher>();

  /** Returns a function that stops the watching. */
  watch(watcher: Watcher): () => void {
    this.#watchers.add(watcher);
    return () => this.#watchers.delete(watcher);
  }

  publish(method: string, params: JsonObject = {}): void {
    for (const watcher of this.#watchers) watcher.changed(method, params);
  }

  closeSubscriptions(): void {
    for (const watcher of this.#watchers) watcher.close?.();
  }
}
