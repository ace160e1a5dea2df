// What several views of a run say about it, worked out in one place.
import { duration } from "../lib/format.js";

/** @typedef {import("../lib/types.js").Run} Run */
/** @typedef {import("../lib/types.js").Task} Task */
/** @typedef {import("../lib/types.js").State} State */

/** @param {{state: State}} subject A run or a task. */
export const ended = ({ state }) => ["completed", "failed", "skipped", "stopped"].includes(state);

/** @param {{state: State}} run */
export const needsPerson = ({ state }) => state === "needs_input" || state === "blocked";

/** The state to show: a parked task is pending, but for another reason than the rest. @param {Task} task */
export const shownState = (task) => (task.parked ? "parked" : task.state);

/** When a run ended, or now if it has not. @param {Run} run @param {number} now */
export const endOf = (run, now) => (ended(run) ? (run.receipt?.createdAt ?? run.updatedAt) : now);

/** The receipt that still describes a run: a retry or a repair outdates the last one. @param {Run} run */
export const currentReceipt = (run) => (ended(run) || run.state === "blocked" ? run.receipt : undefined);

/** A clock that ticks each second shows whole seconds. @param {number} ms @param {boolean} ticking */
export const elapsed = (ms, ticking) =>
  ticking && ms < 10_000 ? `${Math.max(0, Math.floor(ms / 1000))}s` : duration(ms);

/** How long a task's latest attempt took or has taken. Empty if there is none. @param {Task} task @param {number} now */
export function timeOf(task, now) {
  if (!task.startedAt || task.state === "pending" || task.state === "queued") return "";
  if (ended(task)) return task.completedAt ? duration(task.completedAt - task.startedAt) : "";
  return elapsed(now - task.startedAt, true);
}

/** @param {Task[]} tasks */
export function countStates(tasks) {
  /** @type {Partial<Record<State, number>>} */
  const counts = {};
  for (const { state } of tasks) counts[state] = (counts[state] ?? 0) + 1;
  return counts;
}

/** The children of each map, by the map's id. @param {Run} run */
export const childrenOf = (run) => Map.groupBy(run.tasks, (task) => task.parentID);

/** @param {string} runID @param {string | undefined} taskID @param {string | undefined} view */
export const runPath = (runID, taskID, view) =>
  `/runs/${runID}${taskID ? `/${taskID}` : ""}${view && view !== "graph" ? `?view=${view}` : ""}`;
