// The daemon's verdict on a plan's text, and the start of what it showed.

import { command } from "../lib/api.js";
import { useLive } from "../lib/live.js";
import { useEffect } from "../lib/ui.js";
import { valuesFor } from "./params.js";

/** @typedef {import("./params.js").Values} Values */
/** @typedef {{plan?: import("./preview.js").Plan, preview?: import("./preview.js").Preview, issues: import("./editor.js").Problem[], params?: import("./params.js").Declared}} Verdict */
/** @typedef {Verdict & {text: string, permission: string, values: Values}} Checked */

const pauseMs = 300;

/**
 * Only a verdict says which parameters a text declares, so it is asked for again if they are not those of the last.
 * @param {string} text @param {string} permission @param {Values} entered @param {Verdict["params"]} expected @returns {Promise<Checked>}
 */
async function check(text, permission, entered, expected) {
  /** @param {Verdict["params"]} declared @returns {Promise<Checked>} */
  async function ask(declared) {
    const values = valuesFor(declared, entered);
    const verdict = await command("workflow.check", { text, permission: permission || undefined, params: values });
    return { ...verdict, text, permission, values };
  }
  const first = await ask(expected);
  return JSON.stringify(valuesFor(first.params, entered)) === JSON.stringify(first.values) ? first : ask(first.params);
}

/** It asks once typing has paused. `current` disregards the values. @param {string} text @param {string} permission @param {Values} entered */
export function useCheck(text, permission, entered) {
  const { data, error, reload } = useLive(
    async (/** @type {Checked | null | undefined} */ last) =>
      text.trim() ? check(text, permission, entered, last?.params) : null,
    () => false,
    [],
  );
  useEffect(() => {
    const timer = setTimeout(reload, pauseMs);
    return () => clearTimeout(timer);
  }, [text, permission, JSON.stringify(entered)]);
  return {
    checked: text.trim() ? data : undefined,
    current: !error && data?.text === text && data.permission === permission,
    error,
    reload,
  };
}

/**
 * Starts the plan that was previewed and no other. A revision cannot change, whereas the file of a named contract can.
 * The key makes a start that is sent again, as after a lost answer, give the same run.
 * @param {Checked} checked @param {{params: Values, key: string, revisionID?: string}} how @returns {Promise<{id: string}>}
 */
export async function start({ plan, preview, values }, { params, key, revisionID }) {
  if (!revisionID) {
    const saved = await command("workflow.save", { plan, saved: false, source: "manual" });
    // A plan is saved without values, and its hash depends on them.
    const { planHash } = await command("workflow.preview", { plan: saved.plan, params: values });
    if (planHash !== preview?.planHash)
      throw new Error("The plan's contract has changed since the preview. Read the new preview, then start again.");
    revisionID = saved.revisionID;
  }
  return command("workflow.start", {
    revisionID,
    params,
    permission: preview?.permission,
    overlapKey: `console-${key}`,
  });
}
