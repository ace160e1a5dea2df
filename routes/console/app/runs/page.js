import { differs, useFreshness } from "../changes/freshness.js";
import { Changes } from "../changes/view.js";
import { RequestCard } from "../inbox/request.js";
import { ApiError, command } from "../lib/api.js";
import { useShortcuts } from "../lib/keys.js";
import { useLive } from "../lib/live.js";
import { go, useRoute } from "../lib/route.js";
import { Button, Empty, Failure, html, Loading, Tabs, useLayoutEffect, useRef } from "../lib/ui.js";
import { TaskPanel } from "../task/panel.js";
import { runPath } from "./facts.js";
import { Graph } from "./graph/graph.js";
import { Header } from "./header.js";
import { History } from "./history.js";
import { Receipts } from "./receipt.js";
import { Timeline } from "./timeline.js";

/** @typedef {import("../lib/types.js").Run} Run */
/** @typedef {import("../lib/types.js").Request} Request */

const requestsInPlace = 5;

/** The tabs, in the order of their number keys. Each view is given the run and the id of the open task. */
const views = [
  { id: "graph", label: "Graph", View: Graph },
  { id: "timeline", label: "Timeline", View: Timeline },
  { id: "history", label: "History", View: History },
  { id: "receipt", label: "Receipt", View: Receipts },
  { id: "changes", label: "Changes", View: Changes },
];

/** @param {string} runID */
function useRun(runID) {
  /** @type {ReturnType<typeof useLive<Run>>} */
  const live = useLive(
    () => command("workflow.get", { runID }),
    // Usage grows with each stored message, which is no event of the run.
    ({ type, properties }) =>
      properties.runID === runID ||
      (type === "message.updated" && Boolean(live.data?.tasks.some((task) => task.sessionID === properties.sessionID))),
    [runID],
  );
  return live;
}

/** @param {{id: string, project: import("../lib/types.js").Project, requests: Request[]}} props */
export function RunPage({ id, project, requests }) {
  const route = useRoute();
  const { data: run, error, reload } = useRun(id);
  const {
    id: view,
    label,
    View,
  } = views.find((each) => each.id === route.view) ?? { id: "graph", label: "Graph", View: Graph };
  const comparison = useFreshness(run);
  useLayoutEffect(() => {
    if (view === "receipt" && !comparison.loading) comparison.reload();
  }, [view]);
  const task = run?.tasks.find((each) => each.id === route.task);

  /** @param {string} to */
  const show = (to) => go(runPath(id, task?.id, to), { replace: true });
  const close = () => task && go(runPath(id, undefined, view));
  useShortcuts({ ...Object.fromEntries(views.map((each, i) => [i + 1, () => show(each.id)])), Escape: close });

  if (error instanceof ApiError && (error.name === "NotFoundError" || error.name === "WorkspaceMismatch")) {
    return html`<${Empty} title="This run is not here" icon="search">
      <p>It was deleted, or belongs to another project.</p>
      <a class="button" href="#/runs">All runs</a>
    <//>`;
  }
  if (!run)
    return html`<div class="page">${error ? html`<${Failure} error=${error} retry=${reload} />` : html`<${Loading} />`}</div>`;

  return html`<div class="run">
    <div class="run-main">
      <${Header} run=${run} project=${project} outdated=${differs(comparison.data?.state)} />
      ${error && html`<${Failure} error=${error} retry=${reload} />`}
      <${Waiting} requests=${requests.filter((request) => request.runID === id)} />
      <${Tabs} label="Views of the run" tabs=${views} selected=${view} onSelect=${show} />
      <div class="run-view" role="tabpanel" aria-label=${label}><${View} run=${run} selected=${task?.id} comparison=${comparison} /></div>
    </div>
    ${task && html`<${Side} run=${run} task=${task} onClose=${close} />`}
  </div>`;
}

/** @param {{requests: Request[]}} props */
function Waiting({ requests }) {
  if (requests.length === 0) return null;
  return html`<section class="run-requests stack" aria-label="Waiting for you">
    ${requests.slice(0, requestsInPlace).map((request) => html`<${RequestCard} key=${request.id} request=${request} />`)}
    ${requests.length > requestsInPlace && html`<a href="#/inbox">${requests.length - requestsInPlace} more in the inbox</a>`}
  </section>`;
}

/** It takes the focus when a task opens, and hands it back to that task's link. @param {{run: Run, task: import("../lib/types.js").Task, onClose: () => void}} props */
function Side({ run, task, onClose }) {
  const side = useRef(/** @type {HTMLElement | null} */ (null));
  const last = useRef(task.id);
  useLayoutEffect(() => {
    last.current = task.id;
    side.current?.focus();
  }, [task.id]);
  useLayoutEffect(
    // Where the panel covers the page, the link can take the focus only once the panel is gone.
    () => () =>
      queueMicrotask(() =>
        /** @type {HTMLElement | null} */ (
          document.querySelector(`[data-task="${CSS.escape(last.current)}"]`)
        )?.focus(),
      ),
    [],
  );
  return html`<aside ref=${side} class="run-side" tabindex="-1" aria-label="Task">
    <${Button} kind="ghost" icon="close" label="Close the task" class="run-side-close" onClick=${onClose} />
    <${TaskPanel} key=${task.id} run=${run} task=${task} />
  </aside>`;
}
