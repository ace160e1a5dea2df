import { command } from "../lib/api.js";
import { sentence } from "../lib/format.js";
import { useLive, useReturn } from "../lib/live.js";
import { Failure, html, Icon, Notice } from "../lib/ui.js";
import { currentReceipt } from "../runs/facts.js";
import { prose } from "../text/verbatim.js";
import { Paths } from "./files.js";

/** @typedef {{state: "same" | "rewritten" | "changed" | "gone" | "unknown", files?: string[], reason?: string}} Answer */

const maxNamedFiles = 100;

/** @param {import("../lib/types.js").Run["receipt"]} receipt */
export const vouchesForFiles = (receipt) => Boolean(receipt?.tree) || receipt?.outcome === "verified";

/**
 * Whether the workspace still has the tree of the run's current receipt. No frame says that a file has changed, so
 * that is asked whenever the person comes back.
 * @param {import("../lib/types.js").Run | undefined} run
 */
export function useFreshness(run) {
  const receipt = run && !run.imported ? currentReceipt(run) : undefined;
  /** @type {() => Promise<Answer | undefined>} */
  const load = async () => (vouchesForFiles(receipt) ? command("workflow.freshness", { runID: run?.id }) : undefined);
  const live = useLive(load, () => false, [receipt?.id]);
  useReturn(live.reload);
  return live;
}

/** @typedef {ReturnType<typeof useFreshness>} Comparison */

/** @param {Answer["state"] | undefined} state @returns {state is "changed" | "rewritten"} */
export const differs = (state) => state === "changed" || state === "rewritten";

/** @param {{comparison: Comparison}} props */
export function Freshness({ comparison: { data, error, reload } }) {
  if (error) return html`<${Failure} error=${error} retry=${reload} />`;

  const { state, files = [], reason = "" } = data ?? {};
  if (differs(state)) {
    return html`<${Notice} tone="warn" role="status" data-freshness=${state}>
      <strong>${state === "changed" ? "The workspace has changed since this receipt." : "The checks rewrote files."}</strong>
      ${" "}The receipt does not vouch for these${files.length === maxNamedFiles && ", and there may be more"}:
      <${Paths} label="Files that differ" paths=${files} />
    <//>`;
  }
  const [icon, text] = {
    loading: ["working", "Comparing the workspace with this receipt"],
    same: ["check", "The workspace is still as it was checked."],
    gone: ["folder", "The workspace has been removed since."],
    unknown: ["question", `It is not known whether the workspace has changed since. ${sentence(reason)}`],
  }[state ?? "loading"];
  return html`<p class="row muted" role="status" data-freshness=${state}><${Icon} name=${icon} /><span>${prose(text ?? "")}</span></p>`;
}
