import { duration, words } from "../lib/format.js";
import { useNow } from "../lib/live.js";
import { classes, Failure, html, Icon, StateIcon, tone, useMemo } from "../lib/ui.js";
import { useEvents } from "./events.js";
import { childrenOf, ended, endOf, runPath, shownState, timeOf } from "./facts.js";
import { spansOf, verification } from "./spans.js";
import { margin, useCursor, useViewport } from "./viewport.js";

/** @typedef {import("../lib/types.js").Run} Run */
/** @typedef {import("../lib/types.js").Task} Task */
/** @typedef {import("./spans.js").Span} Span */
/** @typedef {{key: string, title: string, task?: Task}} Row A task, or a phase's heading. */

const rowHeight = 30;

/** The distances between an axis's marks, in milliseconds. Beyond them it counts whole days. */
const steps = [
  10,
  20,
  50,
  100,
  200,
  500,
  ...[1, 2, 5, 10, 15, 30].flatMap((n) => [n * 1000, n * 60_000]),
  ...[1, 2, 6, 12].map((n) => n * 3_600_000),
].sort((a, b) => a - b);
const day = 86_400_000;

/** @param {number} length @param {number} most */
function marks(length, most) {
  const step = steps.find((each) => each * most >= length) ?? Math.ceil(length / most / day) * day;
  return Array.from({ length: Math.ceil(length / step) }, (_, i) => i * step);
}

/** @param {Run} run @returns {Row[]} */
function rowsOf(run) {
  const byID = new Map(run.tasks.map((task) => [task.id, task]));
  const children = childrenOf(run);
  return run.phases.flatMap((phase) => [
    ...(run.phases.length > 1 ? [{ key: `phase ${phase.id}`, title: phase.title }] : []),
    ...phase.tasks
      .flatMap((id) => [byID.get(id) ?? [], children.get(id) ?? []].flat())
      .map((task) => ({ key: task.id, title: task.parentID ? task.label : task.title, task })),
  ]);
}

/** What a task itself says of its latest attempt, for when its events were not kept. @param {Task} task @returns {Span[]} */
const latestSpan = ({ startedAt, completedAt, state, attempt }) =>
  startedAt && completedAt ? [{ from: startedAt, to: completedAt, state, name: `Attempt ${attempt}` }] : [];

/** @param {{run: Run, selected?: string}} props */
export function Timeline({ run, selected }) {
  const { data: events, error, reload } = useEvents(run.id);
  const now = useNow(!ended(run));
  const { ref, port } = useViewport();
  const { cursor, moveTo } = useCursor(ref, selected);
  const spans = useMemo(() => spansOf(events ?? []), [events]);
  const rows = useMemo(() => rowsOf(run), [run]);
  const rounds = spans.get(verification);

  const end = Math.max(endOf(run, now), events?.at(-1)?.createdAt ?? 0);
  const length = Math.max(end - run.createdAt, 1);
  const share = (/** @type {number} */ ms) => `${(100 * ms) / length}%`;
  const stop = rows.find((row) => row.key === cursor)?.key ?? rows.find((row) => row.task)?.key;

  /** @param {KeyboardEvent} event */
  function move(event) {
    const ids = rows.flatMap((row) => row.task?.id ?? []);
    const at = ids.indexOf(stop ?? "");
    const to = { ArrowUp: at - 1, ArrowDown: at + 1, Home: 0, End: ids.length - 1 }[event.key];
    if (to === undefined) return;
    event.preventDefault();
    moveTo(ids[to]);
  }

  /** @param {Span[]} each */
  const track = (each) =>
    html`<span class="track">${each.map(({ from, to = end, state, name }) => {
      const label = `${name}: ${words(state).toLowerCase()}, ${duration(to - from)}`;
      return html`<i class="span ${tone(state)}" data-state=${state} role="img" aria-label=${label} title=${label}
        style=${{ left: share(from - run.createdAt), width: share(to - from) }} />`;
    })}</span>`;

  /** @param {Row} row @param {number} i */
  function draw({ key, title, task }, i) {
    const y = i * rowHeight;
    if (key !== stop && (y < port.top - 2 * margin || y > port.top + port.height + margin)) return [];
    const style = { top: `${y}px` };
    if (!task) return html`<h3 key=${key} class="timeline-row" style=${style}><span class="clip">${title}</span></h3>`;
    return html`<a key=${key} class=${classes("timeline-row", task.parentID && "child")} style=${style} href="#${runPath(run.id, key, "timeline")}"
      data-task=${key} tabindex=${key === stop ? 0 : -1} aria-current=${key === selected || undefined}>
      <span class="row"><${StateIcon} state=${shownState(task)} /><span class="clip">${title}</span></span>
      ${track(spans.get(task.label) ?? latestSpan(task))}
      <span class="figure">${timeOf(task, now)}</span>
    </a>`;
  }

  const at = marks(length, Math.max(2, (port.width - 300) / 90));
  return html`${error && html`<${Failure} error=${error} retry=${reload} />`}
    <div ref=${ref} class="timeline" onKeyDown=${move}>
      <div class="timeline-row axis" aria-hidden="true">
        <span />
        <span class="track">${at.map((ms) => html`<span style=${{ left: share(ms) }}>${ms === 0 ? "0" : duration(ms)}</span>`)}</span>
      </div>
      <div class="timeline-rows" style=${{ height: `${(rows.length + (rounds ? 1 : 0)) * rowHeight}px` }}>
        <div class="timeline-row rules"><span /><span class="track">${at.map((ms) => html`<span style=${{ left: share(ms) }} />`)}</span></div>
        ${rows.flatMap(draw)}
        ${
          rounds &&
          html`<div class="timeline-row" style=${{ top: `${rows.length * rowHeight}px` }}>
            <span class="row"><${Icon} name="shield" /><span class="clip">Verification</span></span>${track(rounds)}
          </div>`
        }
      </div>
    </div>
    <p class="legend" aria-hidden="true">
      ${["queued", "working", "needs_input", "completed", "failed"].map((state) => html`<span><i class="span ${tone(state)}" data-state=${state} />${state === "needs_input" ? "Waiting" : words(state)}</span>`)}
    </p>`;
}
