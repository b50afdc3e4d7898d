import { useSyncExternalStore } from 'react';

/** An observable value outside React. Data from the server belongs in queries, not here. */
export interface Store<T> {
  get(): T;
  set(value: T): void;
  subscribe(listener: () => void): () => void;
}

export function createStore<T>(value: T): Store<T> {
  const listeners = new Set<() => void>();
  return {
    get: () => value,
    set(next) {
      value = next;
      for (const listener of listeners) listener();
    },
    subscribe(listener) {
      listeners.add(listener);
      return () => listeners.delete(listener);
    },
  };
}

/**
 * Creates a store that is persisted in localStorage and shared between tabs. If the quota is exceeded, the value is
 * kept only in memory.
 */
export function createPersistentStore<T>(name: string, initial: T): Store<T> {
  const key = `waybill:${name}`;
  const parseStored = (stored: string | null): T => (stored === null ? initial : JSON.parse(stored));
  const store = createStore(parseStored(localStorage.getItem(key)));
  window.addEventListener('storage', (event) => event.key === key && store.set(parseStored(event.newValue)));
  return {
    ...store,
    set(value) {
      store.set(value);
      try {
        if (value === initial) localStorage.removeItem(key);
        else localStorage.setItem(key, JSON.stringify(value));
      } catch {
        // Quota exceeded. Remove the key, so that an older value is not restored.
        localStorage.removeItem(key);
      }
    },
  };
}

export function useStore<T>(store: Store<T>): T {
  return useSyncExternalStore(store.subscribe, store.get);
}
