import { useShortcuts } from "../../lib/keys.js";
import { useNow } from "../../lib/live.js";
import { Button, html, Icon, Loading, StateIcon, useLayoutEffect, useMemo, useRef } from "../../lib/ui.js";
import { childrenOf, ended, runPath, shownState } from "../facts.js";
import { margin, useCursor, useViewport } from "../viewport.js";
import { useCamera } from "./camera.js";
import { noteOn, position, TaskNode } from "./node.js";
import { padding, usePicture } from "./picture.js";

/** @typedef {import("../../lib/types.js").Run} Run */
/** @typedef {import("../../lib/types.js").Phase} Phase */
/** @typedef {import("./shape.js").Box} Box */
/** @typedef {import("./shape.js").Node} Node */

/** @type {Record<string, [number, number]>} */
const directions = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/** @param {Box} a @param {Box} b */
const overlap = (a, b) =>
  a.x <= b.x + b.width && b.x <= a.x + a.width && a.y <= b.y + b.height && b.y <= a.y + a.height;

/** The nearest node that lies wholly in a direction, preferring those in line. @param {Node[]} nodes @param {Node} from @param {[number, number]} direction */
function neighbour(nodes, from, [dx, dy]) {
  let best;
  let least = Infinity;
  for (const node of nodes) {
    const [right, left] = [node.x - from.x - from.width, from.x - node.x - node.width];
    const [below, above] = [node.y - from.y - from.height, from.y - node.y - node.height];
    const ahead = dx ? (dx > 0 ? right : left) : dy > 0 ? below : above;
    const aside = dx ? Math.max(0, below, above) : Math.max(0, right, left);
    if (ahead >= 0 && ahead + 3 * aside < least) [best, least] = [node, ahead + 3 * aside];
  }
  return best;
}

/** The task that a person would look at first. @param {Run} run */
function mostUrgent(run) {
  const find = (/** @type {string} */ state) => run.tasks.find((task) => task.state === state && task.kind !== "map");
  return find("needs_input") ?? find("working") ?? find("failed");
}

/** @param {{run: Run, selected?: string}} props */
export function Graph({ run, selected }) {
  const now = useNow(!ended(run));
  const { ref, port } = useViewport();
  const picture = usePicture(run, port.width);
  const { scale, left, top, handlers, zoomIn, zoomOut, fit } = useCamera(ref, port, picture);
  const { cursor, moveTo } = useCursor(ref, selected);
  const tasks = useMemo(() => new Map(run.tasks.map((task) => [task.id, task])), [run]);
  const children = useMemo(() => childrenOf(run), [run]);
  const stop = picture?.nodes.find((node) => node.id === cursor) ?? picture?.nodes[0];
  useShortcuts({ "+": zoomIn, "=": zoomIn, "-": zoomOut, 0: fit });

  // The view goes to the open task, or at first to the most urgent. Otherwise it stays where it was put.
  const arranged = useRef(/** @type {boolean | undefined} */ (undefined));
  useLayoutEffect(() => {
    const wanted = selected ?? (arranged.current === picture?.column ? undefined : mostUrgent(run)?.id);
    arranged.current = picture?.column;
    const node = picture?.nodes.find(({ id }) => id === wanted);
    if (node && ref.current)
      reveal(ref.current, {
        x: left + node.x * scale,
        y: top + node.y * scale,
        width: node.width * scale,
        height: node.height * scale,
      });
  }, [selected, picture?.column, port.width]);

  /** @param {KeyboardEvent} event */
  function move(event) {
    const direction = directions[event.key];
    const nodes = picture?.nodes ?? [];
    const end = { Home: nodes[0], End: nodes.at(-1) }[event.key];
    if (!stop || !(direction || end) || event.altKey || event.metaKey) return;
    event.preventDefault();
    moveTo((direction ? neighbour(nodes, stop, direction) : end)?.id);
  }

  /** @param {Node} node */
  function draw(node) {
    const task = tasks.get(node.id);
    if (!task) return null;
    const after = picture?.column ? task.needs.map((id) => tasks.get(id)?.title ?? id) : [];
    return html`<${TaskNode} key=${node.id} node=${node} href="#${runPath(run.id, node.id, "graph")}"
      title=${task.parentID ? task.label : task.title} kind=${task.kind} state=${shownState(task)} why=${task.parked && task.reason} attempt=${task.attempt}
      note=${node.form === "cell" ? "" : noteOn(task, now, children.get(task.id) ?? [], after)}
      selected=${node.id === selected} tabStop=${node === stop} />`;
  }

  const seen = {
    x: (port.left - margin - left) / scale,
    y: (port.top - margin - top) / scale,
    width: (port.width + 2 * margin) / scale,
    height: (port.height + 2 * margin) / scale,
  };
  const phases = new Map(run.phases.map((phase) => [phase.id, phase]));
  const lines = Map.groupBy(picture?.edges.filter((edge) => overlap(edge, seen)) ?? [], ({ from, to }) => {
    if (from === selected || to === selected) return "selected";
    return tasks.get(from)?.state === "completed" ? "met" : "unmet";
  });

  return html`<div ref=${ref} class="graph" role="group" aria-label="Tasks. Move with the arrow keys." onKeyDown=${move} ...${handlers}>
      ${
        picture
          ? html`<div class="graph-room" style=${{ width: `${left + picture.width * scale + padding}px`, height: `${top + picture.height * scale + padding}px` }}>
              <div class="graph-picture" data-column=${picture.column} style=${{ transform: `translate(${Math.round(left)}px, ${Math.round(top)}px) scale(${scale})` }}>
                ${picture.phases.map((box, i) => overlap(box, seen) && html`<${PhaseFrame} key=${box.id} box=${box} phase=${phases.get(box.id)} last=${i === picture.phases.length - 1} />`)}
                <svg class="edges" aria-hidden="true">
                  ${["unmet", "met", "selected"].map(
                    (kind) =>
                      html`<path class=${kind} d=${lines
                        .get(/** @type {"met"} */ (kind))
                        ?.map(({ origin, path }) => `M${origin.x} ${origin.y}${path}`)
                        .join("")} />`,
                  )}
                </svg>
                ${picture.trays.filter((box) => overlap(box, seen)).map((box) => html`<div class="tray" style=${position(box)} />`)}
                ${picture.nodes.filter((node) => node === stop || overlap(node, seen)).map(draw)}
              </div>
            </div>`
          : html`<${Loading} />`
      }
    </div>
    ${
      picture?.column === false &&
      html`<div class="zoom" role="group" aria-label="Zoom">
        <${Button} kind="ghost" icon="plus" label="Zoom in" onClick=${zoomIn} />
        <${Button} kind="ghost" icon="minus" label="Zoom out" onClick=${zoomOut} />
        <${Button} kind="ghost" icon="fit" label="Fit the graph" onClick=${fit} />
      </div>`
    }`;
}

/** Scrolls a box to the middle, in each direction in which it is not wholly in view. @param {HTMLElement} element @param {Box} box */
function reveal(element, { x, y, width, height }) {
  const { scrollLeft, scrollTop, clientWidth, clientHeight } = element;
  if (x < scrollLeft || x + width > scrollLeft + clientWidth) element.scrollLeft = x + (width - clientWidth) / 2;
  if (y < scrollTop || y + height > scrollTop + clientHeight) element.scrollTop = y + (height - clientHeight) / 2;
}

/** What a phase waits for before the next may start. @param {Phase} phase */
function barrierOf({ barrier, tasks }) {
  if (barrier.kind === "quorum") return `when ${barrier.quorum} of ${tasks.length} complete`;
  if (barrier.kind === "best-effort") return "when all have ended";
  return barrier.expression?.trim().toLowerCase() === "false" ? "never" : "when all complete";
}

/** @param {{box: Box, phase: Phase, last: boolean}} props */
const PhaseFrame = ({ box, phase, last }) =>
  html`<div class="phase" style=${position(box)}>
    <h3 class="row"><span class="clip">${phase.title}</span><${StateIcon} state=${phase.state} /></h3>
    ${!last && html`<p class="barrier"><${Icon} name="down" />${barrierOf(phase)}</p>`}
  </div>`;
