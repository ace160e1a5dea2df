import { MergeDialog } from "../changes/merge.js";
import { command } from "../lib/api.js";
import { submitted, typed, useAction } from "../lib/form.js";
import { Button, Dialog, Failure, html, StateIcon, useState } from "../lib/ui.js";
import { prose } from "../text/verbatim.js";
import { ended } from "./facts.js";

/** @typedef {import("../lib/types.js").Run} Run */
/** @typedef {import("../changes/merge.js").Merging} Merging */
/** @typedef {{busy?: string, error?: Error, send: (type: string, args?: object) => void, close: () => void}} Sender */

const listedFailures = 20;

/**
 * Everything that a person can do to a run, in the order of its buttons. An action sends its command at once, or
 * opens its dialog. `look` changes its button with the state.
 * @type {{label: string, icon: import("../lib/ui.js").IconName, kind?: string, offered: (run: Run, merging: Merging) => boolean, look?: (run: Run, merging: Merging) => {text: string, kind?: string}, type?: string, dialog?: (props: {run: Run, merging: Merging, sender: Sender}) => unknown}[]}
 */
const actions = [
  {
    label: "Merge",
    icon: "merge",
    dialog: MergeDialog,
    offered: (_, { possible, latest }) => possible || Boolean(latest),
    look(run, { possible, latest }) {
      const state = latest?.state ?? "";
      if (!possible || ["working", "applying", "merged", "empty"].includes(state)) return { text: "Show the merge" };
      return { text: "Merge", kind: run.state === "completed" ? "primary" : undefined };
    },
  },
  { label: "Resume", icon: "play", kind: "primary", type: "workflow.resume", offered: (run) => run.state === "paused" },
  {
    label: "Verify again",
    icon: "shield",
    kind: "primary",
    type: "workflow.verify",
    offered: (run) => run.state === "blocked",
  },
  { label: "Accept", icon: "check", dialog: AcceptDialog, offered: (run) => run.state === "blocked" },
  {
    label: "Retry",
    icon: "retry",
    dialog: RetryDialog,
    offered: (run) => (run.state === "failed" || !ended(run)) && run.tasks.some((task) => task.state === "failed"),
  },
  {
    label: "Pause",
    icon: "pause",
    type: "workflow.pause",
    offered: (run) => !ended(run) && run.state !== "paused" && run.state !== "blocked",
  },
  { label: "Stop", icon: "stop", kind: "danger", dialog: StopDialog, offered: (run) => !ended(run) },
];

/** @param {{run: Run, merging: Merging}} props */
export function Controls({ run, merging }) {
  const [opened, setOpened] = useState("");
  const { busy, error, run: attempt, dismiss } = useAction();
  const offered = run.imported ? [] : actions.filter((action) => action.offered(run, merging));
  const Opened = actions.find(({ label }) => label === opened)?.dialog;

  /** @param {string} label */
  function open(label) {
    setOpened(label);
    dismiss();
  }

  /** @type {Sender} */
  const sender = {
    busy,
    error,
    close: () => open(""),
    send: (type, args) => attempt(type, () => command(type, { runID: run.id, ...args }).then(sender.close)),
  };

  // The buttons have no keys, so that Resume takes the place, and the focus, of Pause. All are off until a request
  // has its reply, which may come after the stream has told of the outcome.
  return html`<div class="run-controls" role="group" aria-label="Controls">
      ${offered.map(({ label, icon, type, look, ...action }) => {
        const { text, kind } = look?.(run, merging) ?? { text: label, kind: action.kind };
        return html`<${Button} icon=${icon} kind=${kind} busy=${type && busy === type} off=${Boolean(busy)} onClick=${() => (type ? sender.send(type) : open(label))}>${text}<//>`;
      })}
    </div>
    ${Opened ? html`<${Opened} run=${run} merging=${merging} sender=${sender} />` : error && html`<${Failure} error=${error} />`}`;
}

/** @param {{run: Run, sender: Sender}} props */
function StopDialog({ sender }) {
  return html`<${ReasonDialog} sender=${sender} type="workflow.stop" title="Stop this run?" confirm="Stop run" kind="danger">
    Model calls and commands are cancelled, and the run cannot be resumed or retried. Files stay as they are.
  <//>`;
}

/** @param {{run: Run, sender: Sender}} props */
function AcceptDialog({ sender }) {
  return html`<${ReasonDialog} sender=${sender} type="workflow.accept" title="Accept without verification?" confirm="Accept run" kind="primary" required>
    The run completes on your word. Its receipt will say accepted, not verified, and keep your reason.
  <//>`;
}

/** @param {{sender: Sender, type: string, title: string, confirm: string, kind: string, required?: boolean, children: import("../lib/types.js").Children}} props */
function ReasonDialog({ sender, type, title, confirm, kind, required, children }) {
  const [reason, setReason] = useState("");
  const submit = submitted(() => sender.send(type, { reason: reason.trim() || undefined }));
  return html`<${Dialog} title=${title} onClose=${sender.close}>
    <form class="stack" onSubmit=${submit}>
      <p class="muted">${children}</p>
      <label class="reason">${required ? "Reason" : "Reason (optional)"}
        <input class="field" required=${required} value=${reason} onInput=${typed(setReason)} />
      </label>
      ${sender.error && html`<${Failure} error=${sender.error} />`}
      <div class="dialog-actions">
        <${Button} onClick=${sender.close}>Cancel<//>
        <${Button} type="submit" kind=${kind} busy=${sender.busy === type}>${confirm}<//>
      </div>
    </form>
  <//>`;
}

/** @param {{run: Run, sender: Sender}} props */
function RetryDialog({ run, sender }) {
  const failed = run.tasks.filter((task) => task.state === "failed");
  // A phase of required gates is not the plan's own, and cannot be retried.
  const phases = run.phases.filter(
    (phase) =>
      phase.state === "failed" && failed.some((task) => task.kind !== "human" && phase.tasks.includes(task.id)),
  );
  return html`<${Dialog} title="Retry what failed" onClose=${sender.close}>
    <div class="stack">
      <p class="muted">A task runs again with everything that follows it. Files stay as they are.</p>
      <ul class="retries">
        ${failed.slice(0, listedFailures).map(
          (task) => html`<li key=${task.id} class="row">
            <${StateIcon} state=${task.state} />
            <span class="run-name grow">
              <strong class="clip">${task.parentID ? task.label : task.title}</strong>
              <span class="clip muted" title=${task.reason}>${prose(task.reason ?? "")}</span>
            </span>
            <${Button} label="Retry ${task.label}" off=${Boolean(sender.busy)} onClick=${() => sender.send("workflow.retry", { taskID: task.id })}>Retry<//>
          </li>`,
        )}
      </ul>
      ${failed.length > listedFailures && html`<p class="muted">And ${failed.length - listedFailures} more.</p>`}
      ${sender.error && html`<${Failure} error=${sender.error} />`}
      ${
        failed.length > 1 &&
        phases.map(
          (
            phase,
          ) => html`<${Button} key=${phase.id} icon="retry" off=${Boolean(sender.busy)} onClick=${() => sender.send("workflow.retry-phase", { phaseID: phase.id })}>
            <span class="clip">${run.phases.length > 1 ? `Run all of ${phase.title} again` : "Run every task again"}</span>
          <//>`,
        )
      }
    </div>
  <//>`;
}
