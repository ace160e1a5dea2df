// What a plan will do. Commands are never left out: they run unasked because they were shown here.

import { cost, count, tokens, words } from "../lib/format.js";
import { html, Icon, useState } from "../lib/ui.js";
import { Code, prose, verbatim } from "../text/verbatim.js";

/**
 * @typedef {object} Preview
 * @property {string} planHash
 * @property {string} permission
 * @property {number} maxConcurrency
 * @property {number} [estimatedTokenLimit]
 * @property {number} [estimatedCostLimit]
 * @property {{id: string, command: string}[]} checks
 * @property {{glob: string, files: number, paths: string[], more?: number}[]} [copies]
 * @property {Record<string, string>} [params]
 * @property {string[]} [protect]
 * @property {boolean} [unattended]
 * @property {string[]} gates
 * @property {string[]} models
 * @property {string[]} warnings
 */

/** A task of either form of plan. @typedef {{id: string, kind: string, title?: string, name?: string, needs?: string[], dependsOn?: string[], mode?: string, map?: {maxItems: number}}} PlanTask */
/** @typedef {{name: string, objective: string, tasks: PlanTask[], workspace?: {mode: string}, contract?: string | object}} Plan */

const firstTasks = 12;

/** @type {Record<string, string>} */
export const modes = {
  plan: "agents read, and change nothing",
  ask: "each change needs your approval",
  edits: "agents may edit the project's files",
  full: "agents may edit files and run any command",
};

/** @param {{plan: Plan, preview: Preview}} props */
export function PlanPreview({ plan, preview }) {
  const [all, setAll] = useState(false);
  const { estimatedTokenLimit: maxTokens, estimatedCostLimit: maxCost, protect = [] } = preview;
  const facts = [
    ["Permission", `${words(preview.permission)}: ${modes[preview.permission]}`],
    ["Models", preview.models.join(", ") || "None"],
    ["Workspace", plan.workspace?.mode.endsWith("worktree") && "A git worktree of HEAD"],
    [
      "Budget",
      [maxTokens !== undefined && `${tokens(maxTokens)} tokens`, maxCost !== undefined && cost(maxCost)]
        .filter(Boolean)
        .join(", "),
    ],
    ["Gates", preview.gates.join(", ")],
    ["Unattended", preview.unattended && "A call that would need approval is refused"],
    ["Contract", typeof plan.contract === "string" && plan.contract],
  ];
  const { setups = [], checks = [] } = Object.groupBy(preview.checks, ({ id }) =>
    id.startsWith("(setup") ? "setups" : "checks",
  );
  const objective = plan.objective.replace(
    /\{\{\s*params\.([\w-]+)\s*\}\}/g,
    (found, name) => preview.params?.[name] ?? found,
  );
  return html`
    <div><h2>${prose(plan.name)}</h2><p class="muted objective">${prose(objective)}</p></div>
    ${preview.warnings.map((warning) => html`<div class="notice tone-warn"><${Icon} name="alert" /><p>${prose(warning)}</p></div>`)}
    <dl class="terms">
      ${facts.map(([name, value]) => value && html`<dt>${name}</dt><dd>${prose(value)}</dd>`)}
      ${preview.copies && html`<dt>Copied in</dt><dd>${preview.copies.map(drawCopy)}</dd>`}
      ${protect.length > 0 && html`<dt>Protected</dt><dd>${protect.map((glob) => html`<code>${verbatim(glob)}</code> `)}</dd>`}
    </dl>
    <div>
      <h3>${count(plan.tasks.length, "task")}${plan.tasks.length > preview.maxConcurrency && `, ${preview.maxConcurrency} at a time`}</h3>
      <ul class="planned">${(all ? plan.tasks : plan.tasks.slice(0, firstTasks)).map(drawTask)}</ul>
      ${!all && plan.tasks.length > firstTasks && html`<button type="button" class="button ghost" onClick=${() => setAll(true)}>Show all tasks</button>`}
    </div>
    ${
      preview.checks.length > 0 &&
      html`<div class="unasked">
        <h3>Commands that run without asking</h3>
        ${setups.length > 0 && html`<p class="fine">To set up a new worktree</p>${setups.map(drawCommand)}`}
        ${setups.length > 0 && checks.length > 0 && html`<p class="fine">As checks</p>`}${checks.map(drawCommand)}
      </div>`
    }`;
}

/** @param {{command: string}} check */
const drawCommand = ({ command }) => html`<${Code} text=${command} />`;

/** @param {NonNullable<Preview["copies"]>[number]} copy */
const drawCopy = ({ glob, files, paths, more }) =>
  html`<p><code>${verbatim(glob)}</code><span class="muted">${count(files, "file")}${files > 0 && paths.join() !== glob && html`: ${verbatim(paths.join(", "))}${more && ", …"}`}</span></p>`;

/** @param {PlanTask} task */
function drawTask({ kind, title, name, dependsOn, needs = dependsOn ?? [], id, mode, map }) {
  const notes = [
    kind === "human" && "asks you",
    map && `up to ${count(map.maxItems, "item")}`,
    mode === "read" && "read-only",
    needs.length > 0 && `after ${needs.length > 3 ? count(needs.length, "task") : needs.join(", ")}`,
  ];
  return html`<li>
    <${Icon} name=${{ check: "terminal", human: "human", map: "map" }[kind] ?? "agent"} />
    <span class="grow">${prose(title ?? name ?? id)} <span class="muted">${notes.filter(Boolean).join(" · ")}</span></span>
    <span class="mono muted">${id}</span>
  </li>`;
}
