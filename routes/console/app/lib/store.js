import { useLayoutEffect, useState } from "../vendor/hooks.js";

/**
 * A value that lives outside any component, and redraws those that use it.
 * @template T
 */
export class Store {
  /** @type {Set<(value: T) => void>} */
  #watchers = new Set();

  /** @param {T} value */
  constructor(value) {
    this.value = value;
  }

  /** @param {T} value */
  set(value) {
    if (value === this.value) return;
    this.value = value;
    for (const watcher of this.#watchers) watcher(value);
  }

  /** Calls the watcher now and at each change, until the returned function is called. @param {(value: T) => void} watcher */
  watch(watcher) {
    this.#watchers.add(watcher);
    watcher(this.value);
    return () => void this.#watchers.delete(watcher);
  }
}

/** @template T @param {Store<T>} store */
export function useStore(store) {
  const [, setValue] = useState(store.value);
  useLayoutEffect(() => store.watch(setValue), [store]);
  return store.value;
}

/** A store that outlives the page and is the same in every tab. Empty means unset. @param {string} key */
export function remembered(key) {
  const store = new Store(localStorage.getItem(key) ?? "");
  store.watch((value) => (value ? localStorage.setItem(key, value) : localStorage.removeItem(key)));
  addEventListener("storage", () => store.set(localStorage.getItem(key) ?? ""));
  return store;
}
