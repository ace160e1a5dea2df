import { mergeStates } from "../changes/merge.js";
import { clock, date, moment } from "../lib/format.js";
import { Button, Failure, html, Icon, Loading, StateIcon, useState } from "../lib/ui.js";
import { prose } from "../text/verbatim.js";
import { useEvents } from "./events.js";
import { runPath } from "./facts.js";

const pageSize = 100;

/** The icons of events that are not a change of state. @type {Record<string, import("../lib/ui.js").IconName>} */
const icons = {
  "workflow.run.created": "play",
  "workflow.task.retrying": "retry",
  "workflow.task.recovered": "retry",
  "workflow.task.parked": "clock",
  "workflow.model.changed": "retry",
  "workflow.map.expanded": "map",
  "workflow.task.steered": "human",
  "workflow.setup.started": "folder",
};

/** @param {import("../lib/types.js").RunEvent} event */
function wording({ type, summary, data: { taskID, retryAt, reason, actor, merge } }) {
  // The daemon gives the time in UTC.
  if (type === "workflow.task.parked" && retryAt) return summary.replace(/until \S+Z/, `until ${moment(retryAt)}`);
  if (type === "workflow.task.steered") return summary.replace(` by ${actor}`, "");
  if (type.startsWith("workflow.setup.") && taskID) return `${summary} · for ${taskID}`;
  return merge && merge !== "working" ? `${mergeStates[merge][0]} · ${reason}` : summary;
}

/** @param {{run: import("../lib/types.js").Run}} props */
export function History({ run }) {
  const { data, error, reload } = useEvents(run.id);
  const [length, setLength] = useState(pageSize);
  if (!data) return error ? html`<${Failure} error=${error} retry=${reload} />` : html`<${Loading} />`;

  // Each attempt stores an artifact, which says nothing that its task's own event does not.
  const events = data.filter((event) => event.type !== "workflow.artifact.created");
  const ids = new Map(run.tasks.map((task) => [task.label, task.id]));
  return html`<div class="history">
    <ol>
      ${events
        .slice(-length)
        .reverse()
        .map((event) => {
          const { id, type, level, createdAt, data } = event;
          const { state, outcome, taskID, actor, merge } = data;
          const summary = prose(wording(event));
          const task = ids.get(taskID ?? "");
          const shown =
            taskID && state === "blocked" ? "skipped" : (state ?? outcome ?? (merge && mergeStates[merge][1]));
          return html`<li key=${id}>
          <time class="muted" title=${date(createdAt)}>${clock(createdAt)}</time>
          ${
            shown && !icons[type]
              ? html`<${StateIcon} state=${shown} />`
              : html`<span class="state tone-${level === "warning" ? "warn" : "idle"}"><${Icon} name=${icons[type] ?? "shield"} /></span>`
          }
          <p>
            ${task ? html`<a href="#${runPath(run.id, task, "history")}" data-task=${task}>${summary}</a>` : summary}
            ${actor && html`<span class="muted"> · by ${actor}</span>`}
          </p>
        </li>`;
        })}
    </ol>
    ${events.length > length && html`<${Button} class="more" onClick=${() => setLength(length + pageSize)}>Show older events<//>`}
    ${run.truncated && html`<p class="muted">Older events were not kept.</p>`}
  </div>`;
}
