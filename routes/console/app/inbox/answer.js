// What the forms of all four kinds of request share.

import { typed } from "../lib/form.js";
import { Button, Failure, html } from "../lib/ui.js";

/**
 * @typedef {object} Answering
 * @property {string} draft Names the request's draft. It stays the same if a restart makes the agent ask again.
 * @property {boolean} held Whether the card takes no answer just now.
 * @property {string} [busy]
 * @property {Error} [error]
 * @property {(name: string, send: () => Promise<unknown>) => unknown} send
 */

/** @typedef {{request: import("../lib/types.js").Request, answering: Answering}} FormProps */
/** @typedef {import("../lib/types.js").Children} Children */

/** A button that answers. @param {{answering: Answering, name: string, kind?: string, hint?: string, unready?: boolean, send: () => Promise<unknown>}} props */
export function Answer({ answering, name, kind, hint, unready, send }) {
  const off = answering.held || unready || Boolean(answering.busy);
  return html`<${Button} kind=${kind} title=${hint} busy=${answering.busy === name} off=${off}
    onClick=${() => answering.send(name, send)}>${name}<//>`;
}

/** @param {{answering: Answering, children: Children}} props */
export const Answers = ({ answering, children }) =>
  html`${answering.error && html`<${Failure} error=${answering.error} />`}<div class="row wrap">${children}</div>`;

/** @param {{label: string, hint: string, value: string, onChange: (value: string) => void}} props */
export const Note = ({ label, hint, value, onChange }) =>
  html`<label class="labelled"><span>${label}</span>
    <textarea class="field growing" rows="1" placeholder=${hint} value=${value} onInput=${typed(onChange)} />
  </label>`;
