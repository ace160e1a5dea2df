import { useCallback, useEffect, useLayoutEffect, useMemo, useRef, useState } from "../vendor/hooks.js";
import { followsGap, listen } from "./stream.js";

/** @typedef {import("./types.js").Frame} Frame */

// A busy run changes far more often than anyone can read.
const restMs = 120;

/** Calls the handler with each frame of the project while the component is shown. @param {(frame: Frame) => void} handler */
export function useFrames(handler) {
  const latest = useRef(handler);
  latest.current = handler;
  useLayoutEffect(() => listen((frame) => latest.current(frame)), []);
}

/**
 * Reads something, and reads it again after a frame that makes it stale or a break in the stream. One read is in
 * flight and one owed at most. A failed read keeps the last data beside its error; a change of deps drops both.
 * @template T
 * @param {(previous: T | undefined) => Promise<T>} load
 * @param {(frame: Frame) => boolean} isStale
 * @param {unknown[]} deps
 * @returns {{data: T | undefined, error: Error | undefined, loading: boolean, reload: () => void}}
 */
export function useLive(load, isStale, deps) {
  const [, redraw] = useState({});
  const latest = useRef(load);
  latest.current = load;
  const view = useMemo(
    () => ({
      data: /** @type {T | undefined} */ (undefined),
      error: /** @type {Error | undefined} */ (undefined),
      loading: true,
      reading: false,
      owed: false,
      shown: true,
    }),
    deps,
  );

  const reload = useCallback(async () => {
    view.owed = true;
    if (view.reading) return;
    view.reading = true;
    while (view.owed && view.shown) {
      view.owed = false;
      try {
        view.data = await latest.current(view.data);
        view.error = undefined;
      } catch (error) {
        view.error = /** @type {Error} */ (error);
      }
      view.loading = false;
      redraw({});
      await new Promise((resolve) => setTimeout(resolve, restMs));
    }
    view.reading = false;
  }, [view]);

  useLayoutEffect(() => {
    reload();
    return () => {
      view.shown = false;
    };
  }, [view]);
  useFrames((frame) => (followsGap(frame) || isStale(frame)) && reload());

  return { data: view.data, error: view.error, loading: view.loading, reload };
}

/** Calls the handler when the person comes back to the tab, perhaps from changing a file. @param {() => void} handler */
export function useReturn(handler) {
  useLayoutEffect(() => {
    const back = () => document.hidden || handler();
    addEventListener("focus", back);
    document.addEventListener("visibilitychange", back);
    return () => {
      removeEventListener("focus", back);
      document.removeEventListener("visibilitychange", back);
    };
  }, [handler]);
}

/** The time, with a redraw at each interval while ticking is true. */
export function useNow(ticking = true, intervalMs = 1000) {
  const [, redraw] = useState({});
  useEffect(() => {
    if (!ticking) return;
    const clock = setInterval(() => redraw({}), intervalMs);
    return () => clearInterval(clock);
  }, [ticking, intervalMs]);
  return Date.now();
}
