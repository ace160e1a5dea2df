import { command } from "../lib/api.js";
import { useLive } from "../lib/live.js";

/** @typedef {import("../lib/types.js").RunEvent} RunEvent */

/** A run's events, oldest first. After the first read, only those that are new are fetched. @param {string} runID */
export const useEvents = (runID) =>
  useLive(
    (/** @type {RunEvent[] | undefined} */ known = []) => readOn(runID, known),
    (frame) => frame.properties.runID === runID,
    [runID],
  );

/** @param {string} runID @param {RunEvent[]} known */
async function readOn(runID, known) {
  const last = known.at(-1)?.sequence ?? 0;
  /** @type {RunEvent[]} */
  const fresh = [];
  let before;
  do {
    /** @type {import("../lib/types.js").Page<RunEvent>} */
    const page = await command("workflow.events", { runID, before, limit: last && !before ? 50 : 500 });
    const unseen = page.items.filter((event) => event.sequence > last);
    fresh.push(...unseen);
    before = unseen.length === page.items.length ? page.nextBefore : undefined;
  } while (before);
  return fresh.length > 0 ? known.concat(fresh.reverse()) : known;
}
