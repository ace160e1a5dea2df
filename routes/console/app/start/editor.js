// A plain text area, with line numbers and each problem marked where it is.

import { typed } from "../lib/form.js";
import { count } from "../lib/format.js";
import { html, Icon, useLayoutEffect, useMemo, useRef, useState } from "../lib/ui.js";
import { prose } from "../text/verbatim.js";

/** @typedef {{message: string, line: number, column: number}} Problem Lines and columns count from 1, columns in characters. */

const lineHeightPx = 20;
/** A longer line, as of a minified plan, is marked as a whole. */
const maxMarkedChars = 5_000;

/** A line's text before a problem, the word that it is about, and the rest. @param {string} line @param {number} column */
function cut(line, column) {
  const before = Array.from(line)
    .slice(0, column - 1)
    .join("");
  const word = /^"(?:[^"\\]|\\.)*"?|^[\w.+-]+|^./u.exec(line.slice(before.length))?.[0] ?? "";
  return { before, word, after: line.slice(before.length + word.length) };
}

/**
 * `stale` says that the problems are of an earlier text, so their places may have moved.
 * @param {{text: string, onChange: (text: string) => void, problems: Problem[], stale: boolean}} props
 */
export function Editor({ text, onChange, problems, stale }) {
  const area = useRef(/** @type {HTMLTextAreaElement | null} */ (null));
  const marks = useRef(/** @type {HTMLElement | null} */ (null));
  const [scroll, setScroll] = useState({ top: 0, left: 0 });
  const lines = useMemo(() => text.split("\n"), [text]);
  const onScroll = () => setScroll({ top: area.current?.scrollTop ?? 0, left: area.current?.scrollLeft ?? 0 });
  useLayoutEffect(onScroll, [text]);

  // Only the lines that can be in view get a number.
  const first = Math.floor(scroll.top / lineHeightPx);
  const numbers = Array.from(lines.slice(Math.max(first - 1, 0), first + 100).keys(), (i) => Math.max(first, 1) + i);
  const marked = stale ? [] : problems;
  const byLine = Map.groupBy(marked, ({ line }) => line);
  /** @param {number} line */
  const at = (line) => ({ top: `${(line - 1) * lineHeightPx - scroll.top}px` });

  /** @param {Problem} problem @param {number} i */
  function show({ line, column }, i) {
    const { before, word } = cut(lines[line - 1] ?? "", column);
    const start = lines.slice(0, line - 1).reduce((sum, each) => sum + each.length + 1, before.length);
    const field = /** @type {HTMLTextAreaElement} */ (area.current);
    const left = marks.current?.querySelectorAll("mark")[i]?.offsetLeft ?? 0;
    field.focus();
    field.setSelectionRange(start, start + word.length);
    field.scrollTo(left < field.clientWidth * 0.8 ? 0 : left - 40, (line - 1) * lineHeightPx - field.clientHeight / 3);
  }

  return html`
    <div class="editor">
      <div class="editor-gutter" aria-hidden="true">
        ${numbers.map((line) => html`<span class=${byLine.has(line) ? "wrong" : undefined} style=${at(line)}>${line}</span>`)}
      </div>
      <div class="editor-marks" ref=${marks} aria-hidden="true">
        ${marked.map((problem) => {
          const line = lines[problem.line - 1] ?? "";
          const { before, word, after } = cut(line.length > maxMarkedChars ? "" : line, problem.column);
          const leads = byLine.get(problem.line)?.[0] === problem;
          return html`<div class=${leads ? "wrong" : undefined} data-line=${problem.line} style=${at(problem.line)}>
            <p hidden=${line.length > maxMarkedChars} style=${{ translate: `${-scroll.left}px` }}>${before}<mark>${word || " "}</mark>${leads && html`${after}<em>${problem.message}</em>`}</p>
          </div>`;
        })}
      </div>
      <textarea ref=${area} aria-label="Plan" aria-invalid=${marked.length > 0} wrap="off" spellcheck=${false} autocapitalize="off" autocomplete="off"
        placeholder="Paste YAML or JSON, or drop a file" value=${text} onInput=${typed(onChange)} onScroll=${onScroll} />
    </div>
    ${
      problems.length > 0 &&
      html`<section class="problems" aria-label="Problems" aria-busy=${stale}>
        <h2 role="status"><${Icon} name="alert" /> ${count(problems.length, "problem")}</h2>
        ${problems.map(
          (problem, i) => html`<button type="button" onClick=${() => show(problem, i)}>
            <span class="mono muted">${problem.line}:${problem.column}</span> <span>${prose(problem.message)}</span>
          </button>`,
        )}
      </section>`
    }`;
}
