import { MergeBadge, useMerging } from "../changes/merge.js";
import { ago, cost, date, sentence, tokens, words } from "../lib/format.js";
import { useNow } from "../lib/live.js";
import { Badge, html, Icon, tone } from "../lib/ui.js";
import { prose } from "../text/verbatim.js";
import { Controls } from "./controls.js";
import { countStates, currentReceipt, elapsed, ended, endOf, runPath } from "./facts.js";
import { FirstParked } from "./parked.js";
import { Progress } from "./progress.js";

/** @param {{run: import("../lib/types.js").Run, project: import("../lib/types.js").Project, outdated: boolean}} props */
export function Header({ run, project, outdated }) {
  const merging = useMerging(run, project.directory);
  const now = useNow(true, ended(run) ? 30_000 : 1000);
  const outcome = run.state === "completed" && currentReceipt(run)?.outcome;
  // A waiting request speaks for itself, just below, and so does a parked audit.
  const reason = run.state !== "needs_input" && !run.auditRetryAt && run.reason;
  return html`<header class="run-header">
    <div class="run-title">
      <a class="button ghost square" href="#/runs" aria-label="All runs" title="All runs"><${Icon} name="back" /></a>
      <h1 class="clip" title=${run.name}>${run.name}</h1>
      <span class="row" role="status"><${Badge} state=${run.parkedUntil ? "parked" : run.state} /></span>
      ${outcome && html`<a class="row" href="#${runPath(run.id, undefined, "receipt")}"><${Badge} state=${outcome} /></a>`}
      ${outdated && html`<a class="row" href="#${runPath(run.id, undefined, "receipt")}"><${Badge} state="changed">Changed since<//></a>`}
    </div>
    <dl class="run-facts">
      ${merging.latest && html`<div class="run-merge"><dt class="unseen">Merge</dt><dd><${MergeBadge} merge=${merging.latest} /></dd></div>`}
      <div><dt>Tasks</dt><dd><${Progress} counts=${countStates(run.tasks)} /></dd></div>
      <div><dt>Time</dt><dd>${elapsed(endOf(run, now) - run.createdAt, !ended(run))}</dd></div>
      <div><dt>Tokens</dt><dd title="${tokens(run.usage.inputTokens)} in, ${tokens(run.usage.outputTokens)} out">${tokens(run.usage)}</dd></div>
      <div><dt>Cost</dt><dd title=${run.usage.cost === undefined ? "A model's price is not known" : undefined}>${cost(run.usage.cost)}</dd></div>
      <div><dt>Started</dt><dd title=${date(run.createdAt)}>${ago(run.createdAt, now)}</dd></div>
      <div><dt>Permission</dt><dd>${words(run.permission)}</dd></div>
      ${run.scripted && html`<div><dt>Model</dt><dd>Scripted</dd></div>`}
      ${run.imported && html`<div><dt>Source</dt><dd>Imported</dd></div>`}
    </dl>
    <${Controls} run=${run} merging=${merging} />
    ${
      run.params &&
      html`<dl class="run-params terms" aria-label="Parameters" tabindex="0">
        ${Object.entries(run.params).map(([name, value]) => html`<dt class="mono">${name}</dt><dd>${value ? prose(value) : html`<i class="muted">empty</i>`}</dd>`)}
      </dl>`
    }
    <${FirstParked} run=${run} />
    ${
      reason &&
      html`<div class="notice ${tone(run.state)}"><${Icon} name=${run.queuedBehind ? "clock" : "alert"} />
        <p>${
          run.queuedBehind
            ? html`Waiting for <a href="#/runs/${run.queuedBehind}">an earlier run</a> to end.`
            : prose(sentence(reason))
        }</p>
      </div>`
    }
  </header>`;
}
