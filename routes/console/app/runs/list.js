import { readPages } from "../lib/api.js";
import { typed } from "../lib/form.js";
import { ago, cost, count, date, tokens } from "../lib/format.js";
import { useShortcuts } from "../lib/keys.js";
import { useLive, useNow } from "../lib/live.js";
import { Badge, Button, Empty, Failure, html, Icon, Loading, StateIcon, Tabs, useRef, useState } from "../lib/ui.js";
import { prose } from "../text/verbatim.js";
import { currentReceipt, elapsed, ended, endOf, needsPerson } from "./facts.js";
import { Progress } from "./progress.js";

/** @typedef {import("../lib/types.js").Run} Run */
/** @typedef {Partial<Record<import("../lib/types.js").State, number>>} Counts */

const pageSize = 50;

/** @type {{id: string, label: string, fits: (run: Run) => boolean}[]} */
const filters = [
  { id: "all", label: "All", fits: () => true },
  { id: "live", label: "Live", fits: (run) => !ended(run) },
  { id: "waiting", label: "Needs you", fits: needsPerson },
  { id: "failed", label: "Failed", fits: (run) => run.state === "failed" },
];

/** @param {number} pages @returns {Promise<{runs: Run[], counts: Map<string, Counts>, more: boolean}>} */
async function readRuns(pages) {
  const read = (/** @type {string} */ type) => readPages(type, { limit: pageSize }, pages);
  const [list, status] = await Promise.all([read("workflow.list"), read("workflow.status")]);
  return {
    // They come by their last change, an order in which live runs would keep trading places.
    runs: list.items.sort((a, b) => b.createdAt - a.createdAt),
    counts: new Map(status.items.map(({ id, counts }) => [id, counts])),
    more: list.more,
  };
}

export function RunList() {
  const pages = useRef(1);
  const search = useRef(/** @type {HTMLInputElement | null} */ (null));
  const [text, setText] = useState("");
  const [filter, setFilter] = useState("all");
  const { data, error, loading, reload } = useLive(
    () => readRuns(pages.current),
    (frame) => frame.type.startsWith("workflow."),
    [],
  );
  useShortcuts({ "/": () => search.current?.focus(), ArrowDown: () => step(1), ArrowUp: () => step(-1) });

  const wanted = text.trim().toLowerCase();
  const named = data?.runs.filter((run) => `${run.name} ${run.id}`.toLowerCase().includes(wanted)) ?? [];
  const tabs = filters.map(({ id, label, fits }) => ({ id, label, runs: named.filter(fits) }));
  const shown = tabs.find(({ id }) => id === filter)?.runs ?? [];

  function readMore() {
    pages.current++;
    reload();
  }

  return html`<div class="page stack">
    <h1>Runs</h1>
    ${error && html`<${Failure} error=${error} retry=${reload} />`}
    ${loading && html`<${Loading} />`}
    ${
      data?.runs.length === 0 &&
      html`<${Empty} title="No runs yet" icon="runs">
        <p>Start one from a plan here, or with <code>reeve run</code> in a terminal. It will show up at once.</p>
        <a class="button primary" href="#/new"><${Icon} name="plus" />Start a run</a>
      <//>`
    }
    ${
      data?.runs[0] &&
      html`<div class="card run-list">
        <div class="run-filters">
          <${Tabs} label="Which runs" selected=${filter} onSelect=${setFilter}
            tabs=${tabs.map(({ id, label, runs }) => ({ id, label, count: id === "all" ? 0 : runs.length }))} />
          <input ref=${search} class="field" type="search" placeholder="Filter by name" aria-label="Filter by name" value=${text}
            onInput=${typed(setText)}
            onKeyDown=${(/** @type {KeyboardEvent} */ event) => event.key === "ArrowDown" && step(1)} />
        </div>
        <${Rows} runs=${shown} counts=${data.counts} />
        ${shown.length === 0 && html`<${Empty} title="No run fits" icon="search">None among the latest ${count(data.runs.length, "run")}.<//>`}
      </div>`
    }
    ${data?.more && html`<${Button} class="more" onClick=${readMore}>Show older runs<//>`}
  </div>`;
}

/** Moves the focus to a neighbouring row, or to the first. @param {number} by */
function step(by) {
  const rows = [...document.querySelectorAll(".run-row")];
  const at = rows.findIndex((row) => row.matches(":focus"));
  /** @type {HTMLElement | undefined} */ (rows[at + by])?.focus();
}

/** @param {{runs: Run[], counts: Map<string, Counts>}} props */
function Rows({ runs, counts }) {
  const now = useNow(true, runs.every(ended) ? 30_000 : 1000);
  return html`<ul>
    ${runs.map((run) => {
      const outcome = run.state === "completed" ? currentReceipt(run)?.outcome : undefined;
      const state = run.parkedUntil ? "parked" : run.state;
      const tasks = counts.get(run.id);
      return html`<li key=${run.id}><a class="run-row" href="#/runs/${run.id}" data-waiting=${needsPerson(run) || undefined}>
        <${StateIcon} state=${state} />
        <span class="run-name">
          <strong class="clip">${run.name}</strong>
          <span class="clip muted"><time title=${date(run.createdAt)}>${ago(run.createdAt, now)}</time>${run.reason && prose(` · ${run.reason}`)}</span>
        </span>
        <span><${Badge} state=${run.merge === "merged" ? run.merge : (outcome ?? state)} /></span>
        <span class="wide">${tasks && html`<${Progress} counts=${tasks} />`}</span>
        <span class="wide figure">${elapsed(endOf(run, now) - run.createdAt, !ended(run))}</span>
        <span class="wide figure">${tokens(run.usage)} tokens</span>
        <span class="wide figure">${cost(run.usage.cost)}</span>
      </a></li>`;
    })}
  </ul>`;
}
