import { useLayoutEffect, useRef, useState } from "../lib/ui.js";

/** How far beyond the visible part things are drawn, and so how far it can scroll between redraws. */
export const margin = 200;

/** The size of a scrolling element and roughly where it is scrolled to, for drawing only what can be seen. */
export function useViewport() {
  const ref = useRef(/** @type {HTMLElement | null} */ (null));
  const [port, setPort] = useState({ left: 0, top: 0, width: 0, height: 0 });
  useLayoutEffect(() => {
    const element = /** @type {HTMLElement} */ (ref.current);
    const coarse = (/** @type {number} */ offset) => Math.round(offset / margin) * margin;
    function measure() {
      const next = {
        left: coarse(element.scrollLeft),
        top: coarse(element.scrollTop),
        width: element.clientWidth,
        height: element.clientHeight,
      };
      setPort((last) => (JSON.stringify(last) === JSON.stringify(next) ? last : next));
    }
    const sizes = new ResizeObserver(measure);
    sizes.observe(element);
    element.addEventListener("scroll", measure, { passive: true });
    measure();
    return () => sizes.disconnect();
  }, []);
  return { ref, port };
}

/**
 * The one task among many that Tab stops at. It must be drawn even when out of sight, so that it can have the focus.
 * @param {{current: HTMLElement | null}} within
 * @param {string | undefined} selected
 */
export function useCursor(within, selected) {
  const [cursor, setCursor] = useState(selected);
  const moved = useRef(false);
  useLayoutEffect(() => {
    if (selected) setCursor(selected);
  }, [selected]);
  useLayoutEffect(() => {
    if (!moved.current) return;
    moved.current = false;
    const link = /** @type {HTMLElement | null | undefined} */ (
      within.current?.querySelector("[data-task][tabindex='0']")
    );
    link?.focus({ preventScroll: true });
    link?.scrollIntoView({ block: "nearest", inline: "nearest" });
  });
  /** @param {string | undefined} id */
  function moveTo(id) {
    if (!id || id === cursor) return;
    moved.current = true;
    setCursor(id);
  }
  return { cursor, moveTo };
}
