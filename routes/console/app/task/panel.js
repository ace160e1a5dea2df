// One task of a run: its facts, and what each of its attempts did and produced.

import { command } from "../lib/api.js";
import { typed, useAction } from "../lib/form.js";
import { cost, duration, tokens, words } from "../lib/format.js";
import { useLive, useNow } from "../lib/live.js";
import { Badge, Button, Empty, Failure, html, Icon, Loading, StateIcon, Tabs, tone, useState } from "../lib/ui.js";
import { shownState } from "../runs/facts.js";
import { Parked } from "../runs/parked.js";
import { Markdown } from "../text/markdown.js";
import { Code, prose } from "../text/verbatim.js";
import { Steer, steerable } from "./steer.js";
import { Transcript } from "./transcript.js";

/** @typedef {import("../lib/types.js").Run} Run */
/** @typedef {import("../lib/types.js").Task} Task */
/** @typedef {{taskID?: string, attempt?: number, sessionID?: string, status: string, summary: string, data?: {value: unknown}}} Artifact */

const kinds = { agent: "Agent", check: "Check", human: "Human task", map: "Map" };
const outputLines = 200;

/** @param {{run: Run, task: Task}} props */
export const TaskPanel = ({ run, task }) => html`<${Panel} key=${`${run.id}/${task.id}`} run=${run} task=${task} />`;

/** @param {{run: Run, task: Task}} props */
function Panel({ run, task }) {
  const [earlier, setEarlier] = useState(0);
  const retry = useAction();
  const retriable =
    ["failed", "skipped"].includes(task.state) && !["completed", "stopped"].includes(run.state) && !run.imported;
  // A reset task keeps the number of its last attempt, which by then is an earlier one.
  const latest = task.attempt > 0 && !task.startedAt ? task.attempt + 1 : task.attempt;

  return html`<section class="task-panel" aria-label="Task">
    <header class="task-head">
      <h2>${prose(task.title)}</h2>
      <div class="row wrap">
        <${Badge} state=${shownState(task)} />
        <span class="muted grow clip">${kinds[task.kind]} · <span class="mono">${task.label}</span></span>
        ${
          retriable &&
          html`<${Button} icon="retry" busy=${Boolean(retry.busy)}
            onClick=${() => retry.run("retry", () => command("workflow.retry", { runID: run.id, taskID: task.label }).then(() => setEarlier(0)))}>Retry task<//>`
        }
      </div>
      <div class="row wrap">
        <${Facts} task=${task} />
        ${
          latest > 1 &&
          html`<select class="field" aria-label="Attempt" value=${earlier} onInput=${typed((n) => setEarlier(Number(n)))}>
            ${Array.from({ length: latest }, (_, i) => html`<option value=${i && latest - i}>Attempt ${latest - i}${i === 0 && " (latest)"}</option>`)}
          </select>`
        }
      </div>
      ${task.state === "needs_input" && html`<a class="task-waits button primary" href="#/runs/${run.id}">See what it asks</a>`}
      ${retry.error && html`<${Failure} error=${retry.error} />`}
      ${!earlier && (task.parked ? html`<${Parked} run=${run} task=${task} lead="Parked by an outage" />` : html`<${Reason} task=${task} />`)}
    </header>
    ${earlier ? html`<${EarlierAttempt} key=${earlier} run=${run} task=${task} attempt=${earlier} />` : html`<${Work} run=${run} task=${task} />`}
    ${!earlier && steerable(task) && html`<${Steer} runID=${run.id} task=${task} />`}
  </section>`;
}

/** @param {{task: Task}} props */
function Facts({ task }) {
  const { startedAt, completedAt, usage } = task;
  const now = useNow(Boolean(startedAt && !completedAt));
  const used = usage.inputTokens + usage.outputTokens > 0;
  const facts = [
    ["Model", task.model],
    ["Time", startedAt && duration((completedAt ?? now) - startedAt)],
    ["Tokens", used && `${tokens(usage.inputTokens)} in · ${tokens(usage.outputTokens)} out`],
    ["Cost", used && (usage.cost === undefined ? "Unknown" : cost(usage.cost))],
  ].filter(([, value]) => value);
  return (
    facts.length > 0 &&
    html`<dl class="task-facts">${facts.map(([name, value]) => html`<div><dt>${name}</dt><dd>${value}</dd></div>`)}</dl>`
  );
}

/** @param {{task: Task}} props */
function Reason({ task }) {
  const now = useNow(Boolean(task.retryAt));
  if (!task.reason || task.state === "completed" || task.state === "needs_input") return null;
  const heading = task.actor ? `Rejected by ${task.actor}` : task.failureClass && `${words(task.failureClass)} failure`;
  return html`<div class="notice task-reason ${tone(task.state)}" tabindex="0">
    <${Icon} name=${task.failureClass ? "alert" : "clock"} />
    <p>
      ${heading && html`<strong>${heading}: </strong>`}${prose(task.reason)}
      ${task.retryAt && html`<br /><span class="muted">The next attempt starts in ${duration(task.retryAt - now)}.</span>`}
    </p>
  </div>`;
}

/** What the latest attempt does or did. @param {{run: Run, task: Task}} props */
function Work({ run, task }) {
  const [tab, setTab] = useState("transcript");
  const output = task.state === "completed" && html`<${Output} run=${run} task=${task} />`;
  if (task.kind !== "agent") {
    return html`<div class="task-body stack" tabindex="0">
      ${task.kind === "map" ? html`<${Items} run=${run} task=${task} />` : html`<${Instructions} run=${run} task=${task} />`}
      ${output && html`<h3>${task.actor ? `Approved by ${task.actor}` : "Output"}</h3>`}${output}
      ${task.kind === "check" && task.state === "failed" && html`<${EarlierAttempt} key=${task.attempt} run=${run} task=${task} attempt=${task.attempt} bare />`}
    </div>`;
  }
  if (!task.sessionID || run.imported) {
    return html`<div class="task-body stack" tabindex="0"><${Instructions} run=${run} task=${task} />${output && html`<h3>Output</h3>`}${output}</div>`;
  }
  const tabs = [
    { id: "transcript", label: "Transcript" },
    { id: "output", label: "Output" },
  ];
  return html`
    <${Tabs} label="Task" tabs=${tabs} selected=${tab} onSelect=${setTab} />
    ${
      tab === "transcript"
        ? html`<${Transcript} key=${task.sessionID} sessionID=${task.sessionID} state=${task.state} />`
        : html`<div class="task-body" tabindex="0">${output || html`<${Empty} title="No output" icon="file">A task has one once it has completed.<//>`}</div>`
    }`;
}

/**
 * Reads something that no frame changes, and draws it once it is there.
 * @template T @param {() => Promise<T>} load @param {unknown[]} deps @param {(data: T) => unknown} draw
 */
function useRead(load, deps, draw) {
  const { data, error, reload } = useLive(
    async () => ({ value: await load() }),
    () => false,
    deps,
  );
  if (data) return draw(data.value);
  return error ? html`<${Failure} error=${error} retry=${reload} />` : html`<${Loading} />`;
}

/** The command or the prompt, as the plan gave it. @param {{run: Run, task: Task}} props */
function Instructions({ run, task }) {
  async function load() {
    if (!run.revisionID) return undefined;
    const { native } = await command("workflow.revision.get", { revisionID: run.revisionID });
    const spec = native.tasks.find((/** @type {{id: string}} */ { id }) => id === (task.parentID ?? task.id));
    return spec?.map?.taskTemplate ?? spec;
  }
  return useRead(load, [], (spec) => {
    if (spec?.command) return html`<h3>Command</h3><${Code} text=${spec.command} />`;
    return spec?.prompt && html`<h3>Prompt</h3><${Markdown} text=${spec.prompt} />`;
  });
}

/** @param {{run: Run, task: Task}} props */
function Items({ run, task }) {
  const items = run.tasks.filter(({ parentID }) => parentID === task.id);
  if (items.length === 0) return html`<p class="muted">This map has made no tasks.</p>`;
  return html`<h3>Tasks</h3><div class="task-items">
    ${items.map(
      (item) => html`<a key=${item.id} class="row" href="#/runs/${run.id}/${item.id}">
        <${StateIcon} state=${shownState(item)} /><span class="clip grow">${prose(item.title)}</span><span class="mono muted">${item.label}</span>
      </a>`,
    )}
  </div>`;
}

/** @param {{run: Run, task: Task}} props */
function Output({ run, task }) {
  const load = async () =>
    run.imported
      ? (await findArtifact(run, task, task.attempt))?.data
      : command("workflow.output", { runID: run.id, taskID: task.label });
  return useRead(load, [task.attempt], (output) => drawValue(task, output?.value));
}

/** @param {Task} task @param {unknown} value */
function drawValue(task, value) {
  if (value === undefined || value === "")
    return html`<p class="muted">${task.kind === "human" ? "No note." : "No output."}</p>`;
  if (typeof value !== "string") return html`<${Code} text=${JSON.stringify(value, null, 2)} fold=${outputLines} />`;
  return task.kind === "check"
    ? html`<${Code} text=${value} fold=${outputLines} tail />`
    : html`<${Markdown} text=${value} />`;
}

/** An attempt that has ended, from the ledger. `bare` shows its output alone. @param {{run: Run, task: Task, attempt: number, bare?: boolean}} props */
function EarlierAttempt({ run, task, attempt, bare }) {
  return useRead(
    () => findArtifact(run, task, attempt),
    [],
    (artifact) => {
      if (!artifact)
        return html`<${Empty} title="No record of this attempt" icon="file">It was cut short, or the run's retention has dropped it.<//>`;
      const output = html`<h3>Output</h3>${drawValue(task, artifact.data?.value)}`;
      if (bare) return output;
      return html`
        <div class="notice task-reason tone-idle" tabindex="0">
          <${Icon} name="clock" /><p><strong>Attempt ${attempt} ended: </strong>${prose(artifact.summary)}</p>
        </div>
        ${
          artifact.sessionID && !run.imported
            ? html`<${Transcript} sessionID=${artifact.sessionID} state="stopped" />`
            : html`<div class="task-body stack" tabindex="0">${output}</div>`
        }`;
    },
  );
}

/** @param {Run} run @param {Task} task @param {number} attempt */
async function findArtifact(run, task, attempt) {
  let before;
  do {
    /** @type {import("../lib/types.js").Page<Artifact>} */
    const page = await command("workflow.artifacts", { runID: run.id, limit: 500, before });
    const found = page.items.find((item) => item.taskID === task.label && (item.attempt ?? 0) === attempt);
    if (found) return found;
    before = page.nextBefore;
  } while (before);
  return undefined;
}
