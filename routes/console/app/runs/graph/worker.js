// Lays a run out, away from the page's thread. A phase waits for the one before it whatever its tasks
// need, so each is arranged alone; dagre gets only the tasks that are joined, a group at a time.
import { Graph, graphlib, layout } from "../../vendor/dagre.js";
import { blank, block, card, place, stackPhases } from "./shape.js";

/** @typedef {import("./shape.js").Item} Item */
/** @typedef {import("./shape.js").Piece} Piece */
/** @typedef {{x: number, y: number}} Point */

const rankGap = 44;
const nodeGap = 14;
/** A longer sequence runs down the page, which is the easier way to scroll. */
const mostRanksAcross = 6;
const shelfWidth = 4 * (card.width + nodeGap);

addEventListener("message", ({ data: structure }) => postMessage(stackPhases(structure, arrange)));

/** Puts a phase's groups side by side, in rows. @param {Item[]} items */
function arrange(items) {
  const groups = joined(items).map((group) => (group.length === 1 && group[0] ? block(group[0]) : flow(group)));
  const phase = blank();
  let x = 0;
  let y = 0;
  for (const group of groups) {
    // Beside a flow, a task would seem to be its next step.
    const alone = group.edges.length > 0;
    if (x > 0 && (alone || x + group.width > shelfWidth)) [x, y] = [0, phase.height + nodeGap];
    place(phase, group, x, y);
    x = alone ? shelfWidth : x + group.width + nodeGap;
  }
  return phase;
}

/** @param {Item[]} items */
function graphOf(items) {
  const graph = new Graph();
  for (const { id } of items) graph.setNode(id, {});
  for (const { id, needs } of items) for (const need of needs) if (graph.hasNode(need)) graph.setEdge(need, id, {});
  return graph;
}

/** The groups of tasks that needs join, in the plan's order. @param {Item[]} items */
function joined(items) {
  const groupOf = new Map(graphlib.alg.components(graphOf(items)).flatMap((ids, i) => ids.map((id) => [id, i])));
  return [...Map.groupBy(items, ({ id }) => groupOf.get(id)).values()];
}

/** Whether a graph is long, and longer than it is broad. @param {ReturnType<typeof graphOf>} graph */
function isLong(graph) {
  /** @type {Map<string, number>} */
  const depths = new Map();
  for (const id of graphlib.alg.topsort(graph)) {
    depths.set(id, 1 + Math.max(0, ...(graph.predecessors(id) ?? []).map((need) => depths.get(need) ?? 0)));
  }
  const ranks = [...Map.groupBy(depths.values(), (depth) => depth).values()];
  return ranks.length > mostRanksAcross && ranks.every((rank) => rank.length < ranks.length);
}

/** @param {Item[]} items @returns {Piece} */
function flow(items) {
  const graph = graphOf(items);
  const down = isLong(graph);
  const blocks = new Map(items.map((item) => [item.id, block(item)]));
  for (const [id, { width, height }] of blocks) graph.setNode(id, { width, height });
  graph.setGraph({ rankdir: down ? "TB" : "LR", ranksep: rankGap, nodesep: nodeGap, edgesep: nodeGap });
  layout(graph);

  const piece = { ...blank(), width: graph.graph().width, height: graph.graph().height };
  // Where the order within a rank is free, dagre puts the last first; its mirror image has the plan's order.
  const places = [...graph.nodes().map((id) => graph.node(id)), ...graph.edges().flatMap((e) => graph.edge(e).points)];
  for (const point of places) {
    if (down) point.x = piece.width - point.x;
    else point.y = piece.height - point.y;
  }
  for (const [id, each] of blocks) {
    const { x, y } = graph.node(id);
    place(piece, each, x - each.width / 2, y - each.height / 2);
  }
  for (const edge of graph.edges()) {
    const points = [
      side(graph.node(edge.v), down, 1),
      ...graph.edge(edge).points.slice(1, -1),
      side(graph.node(edge.w), down, -1),
    ];
    piece.edges.push({ from: edge.v, to: edge.w, ...line(points, down) });
  }
  return piece;
}

/** The middle of the side by which lines leave (1) or enter (-1). @param {import("./shape.js").Box} node About its centre. @param {boolean} down @param {number} sign */
const side = ({ x, y, width, height }, down, sign) =>
  down ? { x, y: y + (sign * height) / 2 } : { x: x + (sign * width) / 2, y };

/**
 * An arrow that runs straight through each rank and bends only between ranks, so that it crosses no card. Dagre's
 * points alternate between the two. The path has only relative steps.
 * @param {Point[]} points @param {boolean} down
 */
function line(points, down) {
  const [along, across] = /** @type {["x" | "y", "x" | "y"]} */ (down ? ["y", "x"] : ["x", "y"]);
  const pair = (/** @type {number} */ on, /** @type {number} */ aside) => (down ? `${aside} ${on}` : `${on} ${aside}`);
  const origin = /** @type {Point} */ (points[0]);
  const at = { ...origin };
  let path = "";
  for (let i = 1; i < points.length; i += 2) {
    const [between, next] = /** @type {[Point, Point]} */ (points.slice(i, i + 2));
    const aside = next[across] - at[across];
    const bend = rankGap - 8;
    const straight = between[along] - rankGap / 2 - at[along];
    path += `l${pair(straight, 0)}c${pair(bend / 2, 0)} ${pair(bend / 2, aside)} ${pair(bend, aside)}`;
    at[along] += straight + bend;
    at[across] += aside;
  }
  path += `l${pair(/** @type {Point} */ (points.at(-1))[along] - at[along] - 2, 0)}m${pair(-4, -4)}l${pair(4, 4)}l${pair(-4, 4)}`;
  const [xs, ys] = [points.map((point) => point.x), points.map((point) => point.y)];
  const [x, y] = [Math.min(...xs), Math.min(...ys)];
  return { origin, path, x, y, width: Math.max(...xs) - x, height: Math.max(...ys) - y };
}
