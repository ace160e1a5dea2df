import { cost, count, moment, sentence, tokens, words } from "../../lib/format.js";
import { html, Icon, StateIcon, tone } from "../../lib/ui.js";
import { Component } from "../../vendor/preact.js";
import { elapsed, timeOf } from "../facts.js";

/** @typedef {import("../../lib/types.js").Task} Task */
/** @typedef {import("./shape.js").Box} Box */

const kinds = {
  agent: ["Agent", "agent"],
  check: ["Check", "terminal"],
  human: ["Gate", "human"],
  map: ["Map", "map"],
};

/** @param {Box} box */
export const position = ({ x, y, width, height }) => ({
  left: `${x}px`,
  top: `${y}px`,
  width: `${width}px`,
  height: `${height}px`,
});

/**
 * The few words below a task's title.
 * @param {Task} task @param {number} now @param {Task[]} children @param {string[]} after What it needs, where no line shows that.
 */
export function noteOn(task, now, children, after) {
  if (task.parked) return task.retryAt ? `Parked until ${moment(task.retryAt)}` : "Parked";
  if (task.state === "pending" && task.retryAt) return `Retry in ${elapsed(task.retryAt - now, true)}`;
  if (task.state === "needs_input") return "Waiting for you";
  if (task.state === "pending" && after.length > 0)
    return `After ${after.length > 2 ? count(after.length, "task") : after.join(" and ")}`;
  if (task.actor) return `${task.state === "completed" ? "Approved" : "Rejected"} by ${task.actor}`;
  const time = timeOf(task, now);
  if (!time) return words(task.state);
  if (children.length > 0)
    return `${children.filter(({ state }) => state === "completed").length} of ${children.length} done · ${time}`;
  if (task.parentID || task.usage.inputTokens === 0) return time;
  return `${time} · ${task.usage.cost === undefined ? `${tokens(task.usage)} tokens` : cost(task.usage.cost)}`;
}

/**
 * @typedef {object} Props Plain values, so that it is cheap to see that a node has not changed.
 * @property {import("./shape.js").Node} node
 * @property {string} href
 * @property {string} title
 * @property {string} note
 * @property {Task["kind"]} kind
 * @property {Task["state"] | "parked"} state
 * @property {string} [why]
 * @property {number} attempt
 * @property {boolean} selected
 * @property {boolean} tabStop
 */

/** @extends {Component<Props>} */
export class TaskNode extends Component {
  /** @param {Props} next */
  shouldComponentUpdate(next) {
    return Object.entries(next).some(([name, value]) => value !== this.props[/** @type {keyof Props} */ (name)]);
  }

  render() {
    const { node, href, title, note, kind, state, why, attempt, selected, tabStop } = this.props;
    const link = {
      href,
      class: `node node-${node.form} ${tone(state)}`,
      style: position(node),
      tabindex: tabStop ? 0 : -1,
      "data-task": node.id,
      "data-state": state,
      "aria-current": selected || undefined,
    };
    if (node.form === "cell")
      return html`<a ...${link} title="${title}: ${words(state)}" aria-label="${title}: ${words(state)}" />`;
    const [kindName, kindIcon] = kinds[kind];
    return html`<a ...${link} title=${why ? `${title}\n${sentence(why)}` : title}>
      <${StateIcon} state=${state} />
      <span class="node-title clip">${title}</span>
      ${node.form === "card" && html`<span class="node-kind" role="img" aria-label=${kindName} title=${kindName}><${Icon} name=${kindIcon} /></span>`}
      ${attempt > 1 && html`<span class="node-attempt" title="Attempt ${attempt}"><${Icon} name="retry" /><span class="unseen">Attempt </span>${attempt}</span>`}
      <span class="node-note clip">${note}</span>
    </a>`;
  }
}
