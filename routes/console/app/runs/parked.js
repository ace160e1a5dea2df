// A task or an audit that waits out an outage of its model.

import { command } from "../lib/api.js";
import { useAction } from "../lib/form.js";
import { count, moment, sentence } from "../lib/format.js";
import { Button, Failure, html, Notice } from "../lib/ui.js";
import { prose } from "../text/verbatim.js";

/** @typedef {import("../lib/types.js").Run} Run */
/** @typedef {import("../lib/types.js").Task} Task */

/** Of the task, or with none of the audit. `lead` names it. @param {{run: Run, task?: Task, lead: string}} props */
export function Parked({ run, task, lead }) {
  const { busy, error, run: attempt } = useAction();
  const until = task ? task.retryAt : run.auditRetryAt;
  const why = (task ?? run).reason?.replace(/^.*?parked by an outage: /, "") ?? "";
  const tryNow = () =>
    attempt("try", () => command(task ? "workflow.retry" : "workflow.verify", { runID: run.id, taskID: task?.label }));
  const action = run.state !== "paused" && html`<${Button} busy=${Boolean(busy)} onClick=${tryNow}>Try now<//>`;
  return html`<${Notice} tone="warn" icon="clock" class="parked" action=${action}>
      <strong>${prose(lead)}${until && ` until ${moment(until)}`}. </strong>${prose(sentence(why))}
    <//>
    ${error && html`<${Failure} error=${error} />`}`;
}

/** One notice for all that is parked in a run: that of whatever is due first. @param {{run: Run}} props */
export function FirstParked({ run }) {
  if (run.auditRetryAt) return html`<${Parked} run=${run} lead="The audit is parked by an outage" />`;
  const [task, ...others] = run.tasks
    .filter(({ parked }) => parked)
    .sort((a, b) => (a.retryAt ?? 0) - (b.retryAt ?? 0));
  if (!task) return null;
  const name = `“${task.parentID ? task.label : task.title}”`;
  const lead =
    others.length > 0
      ? `${count(others.length + 1, "task")} are parked by an outage, ${name}`
      : `${name} is parked by an outage`;
  return html`<${Parked} key=${task.id} run=${run} task=${task} lead=${lead} />`;
}
