import { typed } from "../lib/form.js";
import { html, useLayoutEffect, useRef } from "../lib/ui.js";
import { prose } from "../text/verbatim.js";

/** @typedef {{description: string, default?: string, value?: string}} Param */
/** @typedef {Record<string, Param>} Declared */
/** @typedef {Record<string, string>} Values */

/** What a parameter's field holds. @param {string} name @param {Param} param @param {Values} entered */
const textOf = (name, param, entered) =>
  (Object.hasOwn(entered, name) ? entered[name] : (param.value ?? param.default)) ?? "";

/** @param {Param} param */
const required = (param) => (param.value ?? param.default) === undefined;

/** The parameters in the order of their fields: the required ones first. @param {Declared} [declared] */
const inOrder = (declared = {}) =>
  Object.entries(declared).sort(([a, p], [b, q]) => Number(required(q)) - Number(required(p)) || a.localeCompare(b));

/** The required parameters that are still blank. @param {Declared | undefined} declared @param {Values} entered */
export const unfilled = (declared, entered) =>
  inOrder(declared)
    .filter(([name, param]) => required(param) && !textOf(name, param, entered).trim())
    .map(([name]) => name);

/**
 * A value for each parameter. One that is unfilled gets its own name, so that the plan has a preview meanwhile.
 * @param {Declared | undefined} declared @param {Values} entered @returns {Values}
 */
export function valuesFor(declared, entered) {
  const blank = unfilled(declared, entered);
  return Object.fromEntries(
    inOrder(declared).map(([name, param]) => [name, blank.includes(name) ? `‹${name}›` : textOf(name, param, entered)]),
  );
}

/** The first field takes the focus when `focusKey` becomes another. @param {{declared: Declared, entered: Values, onChange: (entered: Values) => void, focusKey: number}} props */
export function ParamForm({ declared, entered, onChange, focusKey }) {
  const form = useRef(/** @type {HTMLElement | null} */ (null));
  useLayoutEffect(() => {
    if (focusKey) form.current?.querySelector("textarea")?.focus();
  }, [focusKey]);
  return html`<section ref=${form} class="params stack" aria-label="Parameters">
    ${inOrder(declared).map(
      ([name, param]) => html`<div key=${name} class="param">
        <p><label for="param-${name}" class="mono">${prose(name)}</label> <span id="about-${name}" class="muted">${prose(param.description)}${!required(param) && " (optional)"}</span></p>
        <textarea id="param-${name}" class="field growing" rows=${required(param) ? 3 : 1} required=${required(param)} aria-describedby="about-${name}" autocapitalize="off"
          value=${textOf(name, param, entered)} onInput=${typed((value) => onChange({ ...entered, [name]: value }))} />
      </div>`,
    )}
  </section>`;
}
