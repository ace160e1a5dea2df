import { useLayoutEffect, useRef } from "../vendor/hooks.js";

/**
 * Binds keys of the whole page, by their `key`, while the component is shown. They rest while a person types or a
 * dialog is open.
 * @param {Record<string, () => void>} actions
 */
export function useShortcuts(actions) {
  const latest = useRef(actions);
  latest.current = actions;
  useLayoutEffect(() => {
    /** @param {KeyboardEvent} event */
    function press(event) {
      const action = latest.current[event.key];
      if (!action || event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey) return;
      if (event.target instanceof Element && event.target.closest("input, textarea, select, dialog")) return;
      event.preventDefault();
      action();
    }
    addEventListener("keydown", press);
    return () => removeEventListener("keydown", press);
  }, []);
}
