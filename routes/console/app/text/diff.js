// A unified diff, file by file, with the line numbers of both sides. No line of it is left out.

import { html, useMemo } from "../lib/ui.js";
import { verbatim } from "./verbatim.js";

/** @typedef {{kind: "add" | "del" | "same" | "hunk" | "note", text: string, before?: number, after?: number}} Line */
/** @typedef {{from: string, to: string, lines: Line[]}} File */

/** @param {string} text @returns {File[]} */
function parse(text) {
  /** @type {File} */
  let file = { from: "", to: "", lines: [] };
  const files = [file];
  const lines = text.replace(/\n$/, "").split("\n");
  let [before, after, owedBefore, owedAfter] = [0, 0, 0, 0];
  for (let i = 0; i < lines.length; i++) {
    const [line = "", next = ""] = [lines[i], lines[i + 1]];
    const hunk = /^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/.exec(line);
    // A hunk's counts say where it ends, so a removed line that begins with "-- " cannot pass for a file's name.
    if (owedBefore <= 0 && owedAfter <= 0 && line.startsWith("--- ") && next.startsWith("+++ ")) {
      file = { from: line.slice(4), to: next.slice(4), lines: [] };
      files.push(file);
      i++;
    } else if (hunk) {
      [before, after] = [Number(hunk[1]), Number(hunk[3])];
      [owedBefore, owedAfter] = [Number(hunk[2] ?? 1), Number(hunk[4] ?? 1)];
      file.lines.push({ kind: "hunk", text: line });
    } else if (line[0] === "+") {
      file.lines.push({ kind: "add", text: line.slice(1), after: after++ });
      owedAfter--;
    } else if (line[0] === "-") {
      file.lines.push({ kind: "del", text: line.slice(1), before: before++ });
      owedBefore--;
    } else if (line[0] === " ") {
      file.lines.push({ kind: "same", text: line.slice(1), before: before++, after: after++ });
      owedBefore--;
      owedAfter--;
    } else {
      file.lines.push({ kind: "note", text: line });
    }
  }
  return files.filter((each) => each.to || each.lines.length > 0);
}

const signs = { add: "+", del: "−", same: "", hunk: "", note: "" };

/** @param {File} file */
function drawFile({ from, to, lines }) {
  const [before, after] = [from.replace(/^a\//, ""), to.replace(/^b\//, "")];
  const change = from === "/dev/null" ? "new file" : to === "/dev/null" ? "deleted" : "";
  const name = change === "deleted" ? before : change || before === after ? after : `${before} → ${after}`;
  /** @param {Line["kind"]} kind */
  const total = (kind) => lines.filter((line) => line.kind === kind).length;
  return html`<div class="diff-file">
    ${
      to &&
      html`<div class="diff-head">
        <span class="diff-name">${verbatim(name)}</span><span class="muted">${change}</span>
        <span class="diff-added">+${total("add")}</span><span class="diff-removed">−${total("del")}</span>
      </div>`
    }
    ${lines.map(drawLine)}
  </div>`;
}

/** @param {Line} line */
const drawLine = (line) => html`<div class="diff-line ${line.kind}">
  <span class="diff-number">${line.before}</span><span class="diff-number">${line.after}</span>
  <span class="diff-sign">${signs[line.kind]}</span><span class="diff-text">${verbatim(line.text)}</span>
</div>`;

/** The lines of one file, for a view that names it itself. @param {{text: string}} props */
export const Hunks = ({ text }) => useMemo(() => parse(text).flatMap(({ lines }) => lines.map(drawLine)), [text]);

/** @param {{text: string}} props */
export function Diff({ text }) {
  return useMemo(() => html`<div class="diff">${parse(text).map(drawFile)}</div>`, [text]);
}
