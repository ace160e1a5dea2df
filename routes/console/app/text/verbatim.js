// Text that a person is to judge: nothing in it may draw nothing, or reorder its neighbours.

import { count } from "../lib/format.js";
import { html, useState } from "../lib/ui.js";

const hiddenInCode = /((?:(?![\t\n ])[\p{Cc}\p{Cf}\p{Z}\p{Default_Ignorable_Code_Point}\u2800])+)/u;
// Prose keeps its special spaces, and the joiners and marks that emoji and many scripts are written with.
const hiddenInProse = /((?:(?![\t\n\r\u00ad\u200c-\u200f])[\p{Cc}\p{Cf}\p{Zl}\p{Zp}])+)/u;

/** Text with more runs of hidden characters than this has them spelled out without an element for each. */
const maxMarks = 500;

/** @param {string} run */
function spell(run) {
  return Array.from(run, (char) => {
    const hex = (char.codePointAt(0) ?? 0).toString(16);
    if (char === "\r") return "\\r";
    return hex.length > 4 ? `\\u{${hex}}` : `\\u${hex.padStart(4, "0")}`;
  }).join("");
}

/** @param {string} text @param {RegExp} hidden */
function reveal(text, hidden) {
  const pieces = text.split(hidden);
  if (pieces.length === 1) return text;
  const spelled = pieces.map((piece, i) => (i % 2 ? spell(piece) : piece));
  if (pieces.length > 2 * maxMarks) return spelled.join("");
  return spelled.map((piece, i) =>
    i % 2 ? html`<span class="hidden-char" title="A character that would not be visible">${piece}</span>` : piece,
  );
}

/** A command, a path or code, with every hidden character spelled out. @param {string} text */
export const verbatim = (text) => reveal(text, hiddenInCode);

/** Words, with control characters and overrides of direction spelled out. @param {string} text */
export const prose = (text) => reveal(text, hiddenInProse);

/**
 * A block of exact text. With `fold`, what lies past that many lines waits behind a button;
 * `tail` keeps the end in view instead of the start.
 * @param {{text: string, fold?: number, tail?: boolean}} props
 */
export function Code({ text, fold, tail }) {
  const [whole, setWhole] = useState(false);
  const all = text.replace(/\n$/, "");
  let shown = all;
  if (fold && !whole) {
    const lines = all.split("\n");
    const chars = fold * 200;
    shown = tail ? lines.slice(-fold).join("\n").slice(-chars) : lines.slice(0, fold).join("\n").slice(0, chars);
  }
  const more =
    shown.length < all.length &&
    html`<button type="button" class="unfold" onClick=${() => setWhole(true)}>
      Show all ${count(all.split("\n").length, "line")}
    </button>`;
  return html`<div class="code">${tail && more}<pre>${verbatim(shown)}</pre>${!tail && more}</div>`;
}
