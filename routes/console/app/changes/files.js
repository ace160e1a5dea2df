// Changed files, as the diff, a merge and a receipt all list them.

import { count, number } from "../lib/format.js";
import { Button, html, useState } from "../lib/ui.js";
import { verbatim } from "../text/verbatim.js";

/** @typedef {import("../lib/types.js").DiffFile} DiffFile */

const marks = { added: ["A", "ok"], modified: ["M", "info"], deleted: ["D", "bad"] };

/** @param {{files: DiffFile[]}} props */
export function LineCounts({ files }) {
  /** @param {"added" | "removed"} side */
  const sum = (side) => number(files.reduce((total, file) => total + file[side], 0));
  return html`<span class="line-counts mono"><span class="diff-added">+${sum("added")}</span> <span class="diff-removed">−${sum("removed")}</span></span>`;
}

/** @param {{file: DiffFile}} props */
export function FileLine({ file }) {
  const [letter, tone] = marks[file.status];
  return html`
    <span class="file-status tone-${tone}" role="img" aria-label=${file.status} title=${file.status}>${letter}</span>
    <code class="file-path grow">${verbatim(file.path)}</code>
    ${file.withheld && html`<span class="fine">withheld</span>`}
    ${file.binary ? html`<span class="fine">binary</span>` : html`<${LineCounts} files=${[file]} />`}`;
}

/**
 * A list that begins with its first items, and grows on request.
 * @template T @param {{items: T[], first: number, draw: (item: T) => unknown, label: string, class?: string}} props
 */
export function FileList({ items, first, draw, label, class: name = "card file-list" }) {
  const [length, setLength] = useState(first);
  const step = Math.min(items.length - length, 200);
  return html`
    <ul class=${name} aria-label=${label}>${items.slice(0, length).map(draw)}</ul>
    ${
      step > 0 &&
      html`<${Button} class="more" onClick=${() => setLength(length + step)}>
        Show ${count(step, "more file")}${length + step < items.length && ` of ${number(items.length - length)}`}
      <//>`
    }`;
}

/** @param {{paths: string[], label: string}} props */
export const Paths = ({ paths, label }) =>
  html`<${FileList} class="paths mono" label=${label} items=${paths} first=${10} draw=${(/** @type {string} */ path) => html`<li>${verbatim(path)}</li>`} />`;
