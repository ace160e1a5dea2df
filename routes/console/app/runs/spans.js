/** @typedef {import("../lib/types.js").RunEvent} RunEvent */

/**
 * A stretch of time in one state. Work takes the state in which its attempt ended.
 * @typedef {{from: number, to?: number, state: string, name: string}} Span
 */

/** The key of the rounds of verification, which no task's label can be. */
export const verification = "";

/** The spans of each task, by its label, and of verification. @param {RunEvent[]} events Oldest first. */
export function spansOf(events) {
  /** @type {Map<string, Span[]>} */
  const rows = new Map();

  /** @param {string} key @param {number} at @param {string} [result] How the attempt ended, if it did. */
  function close(key, at, result) {
    const spans = rows.get(key) ?? [];
    const last = spans.at(-1);
    if (!last || last.to !== undefined) return;
    last.to = at;
    for (const span of result ? spans : []) if (span.state === "working") span.state = /** @type {string} */ (result);
  }

  /** @param {string} key @param {Span} span */
  function open(key, span) {
    const spans = rows.get(key) ?? [];
    rows.set(key, spans);
    spans.push(span);
  }

  for (const { type, createdAt: at, data } of events) {
    const { taskID = "", state = "" } = data;
    if (type === "workflow.task.updated" && ["queued", "working", "needs_input"].includes(state)) {
      close(taskID, at);
      open(taskID, { from: at, state, name: state === "queued" ? "Before its turn" : `Attempt ${data.attempt}` });
    } else if (type === "workflow.task.updated") {
      close(taskID, at, state === "completed" || state === "failed" ? state : "stopped");
    } else if (type === "workflow.task.retrying") {
      close(taskID, at, "failed");
    } else if (type === "workflow.task.parked") {
      close(taskID, at);
      open(taskID, { from: at, state: "parked", name: "An outage" });
    } else if (type === "workflow.task.recovered" && rows.get(taskID)?.at(-1)?.state === "parked") {
      const name = rows.get(taskID)?.findLast((span) => span.state === "working")?.name ?? "";
      close(taskID, at);
      open(taskID, { from: at, state: "working", name });
    } else if (type === "workflow.verification.started") {
      close(verification, at, "stopped");
      open(verification, { from: at, state: "working", name: `Round ${data.round}` });
    } else if (type === "workflow.verification.finished") {
      close(verification, at, data.outcome);
    } else if (type === "workflow.run.updated" && state === "paused") {
      close(verification, at, "stopped");
    } else if (type === "workflow.run.stopped" || type === "workflow.run.failed") {
      for (const key of rows.keys()) close(key, at, "stopped");
    }
  }
  return rows;
}
