import { clock, date } from "../lib/format.js";
import { Button, Failure, html, Icon, Loading, StateIcon, useState } from "../lib/ui.js";
import { useEvents } from "./events.js";
import { runPath } from "./facts.js";

const pageSize = 100;

/** The icons of events that are not a change of state. @type {Record<string, import("../lib/ui.js").IconName>} */
const icons = {
  "workflow.run.created": "play",
  "workflow.task.retrying": "retry",
  "workflow.task.recovered": "retry",
  "workflow.task.parked": "retry",
  "workflow.model.changed": "retry",
  "workflow.map.expanded": "map",
};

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
        .map(({ id, type, level, summary, createdAt, data: { state, outcome, taskID, actor } }) => {
          const task = ids.get(taskID ?? "");
          const shown = taskID && state === "blocked" ? "skipped" : (state ?? outcome);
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
