import { useEffect, useMemo, useState } from "../../lib/ui.js";
import { childrenOf } from "../facts.js";
import { column } from "./shape.js";

/** @typedef {import("./shape.js").Picture} Picture */

/** How long a layout may take before the column stands in for it. */
const patienceMs = 1000;
const widestColumn = 560;
export const padding = 16;

// The page's only Trusted Types policy. It takes no input, so this is the one script that can be started.
const rules = { createScriptURL: () => new URL("worker.js", import.meta.url).href };
/** @type {{createScriptURL: (input: string) => string}} */
const policy = /** @type {any} */ (globalThis).trustedTypes?.createPolicy("layout-worker", rules) ?? rules;

/** @param {import("../../lib/types.js").Run} run @returns {import("./shape.js").Structure} */
function structureOf(run) {
  const needs = new Map(run.tasks.map((task) => [task.id, task.needs]));
  const children = childrenOf(run);
  return run.phases.map((phase) => ({
    id: phase.id,
    items: phase.tasks.map((id) => ({
      id,
      needs: needs.get(id) ?? [],
      children: children.get(id)?.map((child) => child.id) ?? [],
    })),
  }));
}

/**
 * Where everything of a run goes, worked out again only when its structure changes. It is one column if there is
 * room for no more, and while a graph is too tangled to be laid out promptly.
 * @param {import("../../lib/types.js").Run} run @param {number} room
 * @returns {Picture | undefined}
 */
export function usePicture(run, room) {
  const structure = useMemo(() => JSON.stringify(structureOf(run)), [run]);
  const [flow, setFlow] = useState(/** @type {Picture | "late" | undefined} */ (undefined));
  const narrow = room < widestColumn;

  useEffect(() => {
    if (narrow) return;
    const worker = new Worker(policy.createScriptURL(""), { type: "module" });
    const patience = setTimeout(() => setFlow("late"), patienceMs);
    const end = () => {
      clearTimeout(patience);
      worker.terminate();
    };
    worker.onmessage = ({ data }) => {
      setFlow(data);
      end();
    };
    // Dagre recurses, and so gives up on a chain of many hundreds of tasks.
    worker.onerror = (event) => {
      event.preventDefault();
      setFlow("late");
      end();
    };
    worker.postMessage(JSON.parse(structure));
    return end;
  }, [structure, narrow]);

  const width = room > 0 && (narrow || flow === "late") ? Math.min(room, widestColumn) - 2 * padding : 0;
  const list = useMemo(() => (width ? column(JSON.parse(structure), width) : undefined), [structure, width]);
  return list ?? (flow === "late" ? undefined : flow);
}
