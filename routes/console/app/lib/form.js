// What every form needs: text that is not lost, and a request that is not sent twice.
import { useMemo, useRef, useState } from "../vendor/hooks.js";
import { projectID } from "./api.js";

/**
 * State that outlives the component and a reload, for as long as the tab. Setting undefined discards it.
 * @template T @param {string} name @param {T} initial
 * @returns {[T, (value: T | undefined) => void]}
 */
export function useDraft(name, initial) {
  const key = `reeve.draft.${projectID.value}.${name}`;
  const [, redraw] = useState({});
  const draft = useMemo(() => ({ value: JSON.parse(sessionStorage.getItem(key) ?? "null") }), [key]);
  /** @param {T | undefined} value */
  function set(value) {
    draft.value = value;
    redraw({});
    sessionStorage.removeItem(key);
    try {
      if (value !== undefined) sessionStorage.setItem(key, JSON.stringify(value));
    } catch {
      // A draft that is too large to store still lives in the page.
    }
  }
  return [draft.value ?? initial, set];
}

/**
 * Runs one piece of work at a time, so every button that starts one is to be off meanwhile. `busy` is the name of the
 * one under way, and `error` how the last failed.
 */
export function useAction() {
  const [state, setState] = useState(/** @type {{busy?: string, error?: Error}} */ ({}));
  const running = useRef(false);
  /** @param {string} name @param {() => Promise<unknown>} work */
  async function run(name, work) {
    if (running.current) return;
    running.current = true;
    setState({ busy: name });
    try {
      await work();
      setState({});
    } catch (error) {
      setState({ error: /** @type {Error} */ (error) });
    }
    running.current = false;
  }
  return { ...state, run, dismiss: () => setState(({ busy }) => ({ busy })) };
}

/**
 * Reads what a person has picked, and hands it to `take`. One that is still being read is overtaken by the next,
 * and by `cancel`.
 * @template T @param {(picked: T) => void} take
 */
export function usePick(take) {
  const [state, setState] = useState(/** @type {{busy?: boolean, error?: Error}} */ ({}));
  const latest = useRef({ take, turn: 0 }).current;
  latest.take = take;
  /** @param {() => Promise<T>} read */
  async function run(read) {
    const turn = ++latest.turn;
    setState({ busy: true });
    try {
      const picked = await read();
      if (turn !== latest.turn) return;
      latest.take(picked);
      setState({});
    } catch (error) {
      if (turn === latest.turn) setState({ error: /** @type {Error} */ (error) });
    }
  }
  function cancel() {
    latest.turn++;
    if (state.busy) setState({});
  }
  return { ...state, run, cancel };
}

/** An input handler that passes on the field's value. @param {(value: string) => void} set */
export const typed = (set) => (/** @type {{currentTarget: {value: string}}} */ event) => set(event.currentTarget.value);

/** A submit handler that keeps the browser on the page. @param {() => void} act */
export const submitted = (act) => (/** @type {Event} */ event) => {
  event.preventDefault();
  act();
};
