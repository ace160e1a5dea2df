import { words } from "../lib/format.js";
import { html, tone } from "../lib/ui.js";

/** @typedef {import("../lib/types.js").State} State */

/** @type {State[]} */
const order = ["completed", "failed", "needs_input", "working", "stopped", "skipped", "queued", "pending"];

/** How many tasks are in each state, as a bar and as "done/all". @param {{counts: Partial<Record<State, number>>}} props */
export function Progress({ counts }) {
  const states = order.filter((state) => counts[state]);
  const total = states.reduce((sum, state) => sum + (counts[state] ?? 0), 0);
  const label = states.map((state) => `${counts[state]} ${words(state).toLowerCase()}`).join(", ");
  return html`<span class="progress" role="img" aria-label=${label} title=${label}>
    <span class="progress-bar">${states.map((state) => html`<i key=${state} class=${tone(state)} style=${{ flexGrow: counts[state] }} />`)}</span>
    ${counts.completed ?? 0}/${total}
  </span>`;
}
