import { useEffect, useLayoutEffect, useState } from "../vendor/hooks.js";

/** Longer than a double click, and than it takes to see that something else is now under the pointer. */
const settleMs = 600;

/**
 * False for a moment after an element has appeared or has been moved by what is around it, so that a press
 * meant for something else does not land on it. Scrolling moves nothing.
 * @param {{current: HTMLElement | null}} element
 */
export function useSettled(element) {
  const [place, setPlace] = useState({ top: Number.NaN, settled: false });
  useLayoutEffect(() => {
    let top = 0;
    for (let at = element.current; at; at = /** @type {HTMLElement | null} */ (at.offsetParent)) top += at.offsetTop;
    if (top !== place.top) setPlace({ top, settled: false });
  });
  useEffect(() => {
    const timer = setTimeout(
      () => setPlace((last) => (last.top === place.top ? { ...last, settled: true } : last)),
      settleMs,
    );
    return () => clearTimeout(timer);
  }, [place.top]);
  return place.settled;
}
