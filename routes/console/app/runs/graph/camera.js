import { useLayoutEffect, useRef, useState } from "../../lib/ui.js";
import { padding } from "./picture.js";

const smallest = 0.3;
const largest = 1.6;
/** Left to itself, a picture shrinks only while its text is easy to read. */
const smallestUnasked = 0.75;

/** @param {number} value @param {number} low @param {number} high */
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

/**
 * Zoom and dragging for a picture in a scrolling element. The scrolling itself is the browser's.
 * @param {{current: HTMLElement | null}} ref
 * @param {{width: number, height: number}} port
 * @param {import("./shape.js").Picture | undefined} picture
 */
export function useCamera(ref, port, picture) {
  const [chosen, setChosen] = useState(/** @type {number | undefined} */ (undefined));
  const { width = 1, height = 1, column = true } = picture ?? {};
  const across = (port.width - 2 * padding) / width;
  const whole = Math.min(across, (port.height - 2 * padding) / height);
  const scale = column ? 1 : (chosen ?? clamp(whole >= smallestUnasked ? whole : across, smallestUnasked, 1));
  const left = Math.max(padding, (port.width - width * scale) / 2);
  const top = column ? padding : Math.max(padding, (port.height - height * scale) / 2);

  /** The point of the picture that a zoom keeps where it is on the screen. */
  const anchor = useRef(
    /** @type {{x: number, y: number, screenX: number, screenY: number} | undefined} */ (undefined),
  );
  useLayoutEffect(() => {
    const point = anchor.current;
    anchor.current = undefined;
    if (point) ref.current?.scrollTo(left + point.x * scale - point.screenX, top + point.y * scale - point.screenY);
  }, [scale]);

  /** @param {number} to */
  function zoomTo(to, screenX = port.width / 2, screenY = port.height / 2) {
    const next = clamp(to, smallest, largest);
    if (!ref.current || column || next === scale) return;
    const { scrollLeft, scrollTop } = ref.current;
    anchor.current = {
      x: (scrollLeft + screenX - left) / scale,
      y: (scrollTop + screenY - top) / scale,
      screenX,
      screenY,
    };
    setChosen(next);
  }

  const handlers = {
    /** A pinch on a trackpad comes as this too. @param {WheelEvent & {currentTarget: HTMLElement}} event */
    onWheel(event) {
      if (column || !(event.ctrlKey || event.metaKey)) return;
      event.preventDefault();
      const box = event.currentTarget.getBoundingClientRect();
      zoomTo(scale * Math.exp(-clamp(event.deltaY, -25, 25) / 150), event.clientX - box.x, event.clientY - box.y);
    },
    /** @param {PointerEvent & {currentTarget: HTMLElement, target: HTMLElement}} event */
    onPointerDown({ pointerType, pointerId, button, target, currentTarget }) {
      // The element itself is the target only on its scroll bars.
      const onBackground = target !== currentTarget && !target.closest("a");
      if (pointerType === "mouse" && button === 0 && onBackground) currentTarget.setPointerCapture(pointerId);
    },
    /** @param {PointerEvent & {currentTarget: HTMLElement}} event */
    onPointerMove({ pointerId, movementX, movementY, currentTarget }) {
      if (currentTarget.hasPointerCapture(pointerId)) currentTarget.scrollBy(-movementX, -movementY);
    },
  };

  return {
    scale,
    left,
    top,
    handlers,
    zoomIn: () => zoomTo(scale * 1.25),
    zoomOut: () => zoomTo(scale / 1.25),
    fit: () => zoomTo(Math.min(whole, 1)),
  };
}
