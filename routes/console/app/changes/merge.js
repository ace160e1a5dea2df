// Landing a run's work: the daemon makes and checks a merge, and only a yes to that very commit applies it.

import { ApiError, command } from "../lib/api.js";
import { submitted, typed, useAction, useDraft } from "../lib/form.js";
import { count, sentence, shortHash } from "../lib/format.js";
import { useLive } from "../lib/live.js";
import { useSettled } from "../lib/settled.js";
import { Badge, Button, Dialog, Failure, html, Notice, StateIcon, tone, useLayoutEffect, useRef } from "../lib/ui.js";
import { ended, runPath } from "../runs/facts.js";
import { Checks } from "../runs/receipt.js";
import { Code, prose, verbatim } from "../text/verbatim.js";
import { FileLine, FileList, Paths } from "./files.js";

/** @typedef {import("../lib/types.js").Run} Run */
/** @typedef {import("../lib/types.js").Merge} Merge */

/** Each state in words, and the state whose icon and colour it takes. @type {Record<Merge["state"], [string, string]>} */
export const mergeStates = {
  working: ["Checking the merge", "working"],
  ready: ["Ready to merge", "ready"],
  applying: ["Merging", "working"],
  merged: ["Merged", "completed"],
  branched: ["On a branch", "completed"],
  empty: ["Nothing to merge", "skipped"],
  conflict: ["Not merged: a conflict", "failed"],
  rejected: ["Not merged: rejected", "failed"],
  obstructed: ["Not merged: something is in the way", "blocked"],
  stale: ["Not merged: out of date", "blocked"],
  interrupted: ["Not merged: interrupted", "stopped"],
  failed: ["Not merged: an error", "failed"],
};

/** @typedef {{possible: boolean, latest?: Merge, reload: () => void}} Merging */

/** Whether a run can be merged now, and its latest merge. @param {Run} run @param {string} projectDirectory @returns {Merging} */
export function useMerging(run, projectDirectory) {
  const lease = run.workspaceLease;
  /** @param {import("../lib/types.js").Task} task */
  const hasOwn = ({ directory = projectDirectory }) =>
    directory !== projectDirectory && !(lease && directory.startsWith(lease.path));
  const tasksHaveWorktrees = run.tasks.some(hasOwn);
  const eligible = Boolean(lease || tasksHaveWorktrees) && ended(run) && !run.imported;
  /** @param {unknown} error */
  const none = (error) => (error instanceof ApiError && error.status === 404 ? undefined : Promise.reject(error));
  const { data, loading, reload } = useLive(
    async () => (eligible ? command("workflow.merge.get", { runID: run.id }).catch(none) : undefined),
    ({ type, properties }) => type === "workflow.merge.updated" && properties.runID === run.id,
    [run.id, eligible, run.receipt?.id],
  );
  return { possible: eligible && !loading && (lease?.state !== "cleaned" || tasksHaveWorktrees), latest: data, reload };
}

/** @param {{merge: Merge}} props */
export function MergeBadge({ merge: { state, target, branch } }) {
  const [title, look] = mergeStates[state];
  const label =
    state === "merged" && target
      ? `Merged into ${target}`
      : state === "branched"
        ? `On ${branch}`
        : title.split(":")[0];
  return html`<${Badge} state=${look}><span class="clip">${verbatim(label ?? "")}</span><//>`;
}

/** @param {{run: Run, merging: Merging, sender: {close: () => void}}} props */
export function MergeDialog({ run, merging: { latest: merge, possible, reload }, sender: { close } }) {
  const [message, setMessage] = useDraft(`merge.${run.id}`, "");
  const making = useAction();
  const deciding = useAction();
  const status = useRef(/** @type {HTMLElement | null} */ (null));
  // The button that was pressed has gone, and a second Enter must not find the yes in its place.
  useLayoutEffect(() => status.current?.focus(), [merge?.id, merge?.state]);

  /** @param {"check" | "branch"} how */
  function make(how) {
    deciding.dismiss();
    const args = { runID: run.id, branchOnly: how === "branch", message: message.trim() || undefined };
    making.run(how, () => command("workflow.merge", args).finally(reload));
  }
  /** @param {"apply" | "cancel"} what @param {object} [args] */
  const decide = (what, args) =>
    deciding.run(what, () => command(`workflow.merge.${what}`, { runID: run.id, ...args }).finally(reload));

  const state = merge?.state;
  const underWay = state === "working" || state === "applying";
  // The stream can tell of an outcome before the request for it has its reply.
  const waiting = Boolean(making.busy || deciding.busy);
  const error = deciding.error ?? (underWay ? undefined : making.error);
  /** @param {string} label @param {string} [kind] */
  const check = (label, kind) =>
    html`<${Button} key="check" kind=${kind} busy=${making.busy === "check"} off=${waiting} onClick=${() => make("check")}>${label}<//>`;
  const branchOnly = html`<${Button} key="branch" busy=${making.busy === "branch"} off=${waiting} onClick=${() => make("branch")}>Only make a branch<//>`;

  function actions() {
    if (state === "working")
      return html`<${Button} key="cancel" kind="danger" busy=${deciding.busy === "cancel"} off=${Boolean(deciding.busy)} onClick=${() => decide("cancel")}>Cancel the merge<//>`;
    if (state === "applying" || !possible) return null;
    if (merge?.state === "ready") {
      return html`${check("Check again")}
        <${Yes} key=${merge.id} merge=${merge} busy=${deciding.busy === "apply"} off=${waiting} onYes=${() => decide("apply", { commit: merge.commit })} />`;
    }
    if (state === "merged" || state === "empty") return check("Look for new work");
    return html`${state !== "branched" && branchOnly}${check(state && state !== "branched" ? "Try again" : "Check the merge", "primary")}`;
  }

  return html`<${Dialog} title="Merge ${run.name}" class="merge" onClose=${close}>
    <div class="merge-body stack">
      ${
        merge
          ? html`<div ref=${status} class="verdict ${tone(mergeStates[merge.state][1])}" role="status" tabindex="-1">
              <${StateIcon} state=${mergeStates[merge.state][1]} />
              <div class="grow"><h2>${mergeStates[merge.state][0]}</h2><p class="merge-reason">${prose(merge.reason)}</p></div>
            </div>
            <${Findings} merge=${merge} close=${close} />`
          : html`<p class="muted">
              The run's work is committed on a branch of its own, merged with yours in a scratch worktree, and checked there.
              You then see the result. Your checkout is not touched until you say yes.
            </p>`
      }
      ${
        possible &&
        !underWay &&
        !["ready", "merged", "empty"].includes(state ?? "") &&
        html`<form onSubmit=${submitted(() => make("check"))}><label class="labelled"><span>Commit message (optional)</span>
          <input class="field" placeholder="The plan's objective" value=${message} onInput=${typed(setMessage)} />
        </label></form>`
      }
    </div>
    ${error && html`<${Failure} error=${error} />`}
    <div class="dialog-actions">${actions()}</div>
  <//>`;
}

/** @param {{merge: Merge, busy: boolean, off: boolean, onYes: () => void}} props */
function Yes({ merge, busy, off, onYes }) {
  const place = useRef(/** @type {HTMLElement | null} */ (null));
  const settled = useSettled(place);
  return html`<span ref=${place} class="row merge-yes"><${Button} kind="primary" icon="merge" busy=${busy} off=${!settled || off} onClick=${onYes}>
    <span class="clip">Merge into ${verbatim(merge.target ?? "")}</span>
  <//></span>`;
}

/** @param {{merge: Merge, close: () => void}} props */
function Findings({ merge, close }) {
  const { runID, state, next, branch, commit, outcome, files, fileCount, checks, warnings } = merge;
  /** @type {[string, string[] | undefined][]} */
  const obstacles = [
    ["Files in conflict", merge.conflicts],
    ["Protected files that the work changes", merge.protected],
    ["Uncommitted files in the way", merge.inTheWay],
  ];
  /** @param {string} view @param {unknown} label */
  const link = (view, label) => html`<a href="#${runPath(runID, undefined, view)}" onClick=${close}>${label}</a>`;
  /** @param {import("../lib/types.js").DiffFile} file */
  const drawFile = (file) => html`<li class="file-line"><${FileLine} file=${file} /></li>`;
  return html`
    ${state !== "merged" && warnings.map((warning) => html`<${Notice} tone="warn">${prose(sentence(warning))}<//>`)}
    ${obstacles.map(([label, paths]) => paths && html`<h3>${label}</h3><${Paths} label=${label} paths=${paths} />`)}
    ${next && html`<h3>What to do next</h3><${Advice} text=${next} />`}
    ${next?.includes("reeve merge") && html`<p class="fine">The button below does what <code>reeve merge</code> does.</p>`}
    <dl class="terms">
      ${branch && html`<dt>Branch</dt><dd><code>${verbatim(branch)}</code></dd>`}
      ${commit && html`<dt>Commit</dt><dd><code title=${commit}>${shortHash(commit)}</code></dd>`}
      ${outcome && html`<dt>Receipt</dt><dd>${link("receipt", html`<${Badge} state=${outcome} />`)}</dd>`}
    </dl>
    <${Checks} checks=${checks} note="on the merged tree" />
    ${
      fileCount > 0 &&
      html`<h3 class="row"><span class="grow">${count(fileCount, "file")}</span>${link("changes", "See the run's changes")}</h3>
        <${FileList} label="Files of the merge" items=${files} first=${10} draw=${drawFile} />
        ${fileCount > files.length && html`<p class="fine">The list has the first ${count(files.length, "file")}.</p>`}`
    }`;
}

/** The daemon's advice, whose indented lines are commands. @param {{text: string}} props */
const Advice = ({ text }) =>
  html`<div class="advice">${text
    .split(/((?:^ .*\n?)+)/m)
    .map((piece, i) =>
      i % 2 ? html`<${Code} text=${piece.replace(/^ +/gm, "")} />` : piece && html`<p>${prose(piece)}</p>`,
    )}</div>`;
