import { command } from "../lib/api.js";
import { sentence } from "../lib/format.js";
import { useLive, useReturn } from "../lib/live.js";
import { Failure, html, Icon, Notice } from "../lib/ui.js";
import { prose } from "../text/verbatim.js";
import { Paths } from "./files.js";

/** @typedef {{state: "same" | "rewritten" | "changed" | "gone" | "unknown", files?: string[], reason?: string}} Answer */

const maxNamedFiles = 100;

/** Whether the workspace still has the tree of the run's newest receipt. No frame says that a file has changed. @param {{runID: string}} props */
export function Freshness({ runID }) {
  /** @type {() => Promise<Answer>} */
  const load = () => command("workflow.freshness", { runID });
  const { data, error, reload } = useLive(load, () => false, [runID]);
  useReturn(reload);
  if (error) return html`<${Failure} error=${error} retry=${reload} />`;

  const { state, files = [], reason = "" } = data ?? {};
  if (state === "changed" || state === "rewritten") {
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
