// What a run changed in each of its folders. A change may be huge, so files and lines are drawn a portion at a time.

import { command } from "../lib/api.js";
import { typed } from "../lib/form.js";
import { count, sentence } from "../lib/format.js";
import { useLive, useReturn } from "../lib/live.js";
import { Empty, Failure, html, Icon, Loading, Notice, useDisclosure, useMemo, useState } from "../lib/ui.js";
import { ended } from "../runs/facts.js";
import { Hunks } from "../text/diff.js";
import { prose, verbatim } from "../text/verbatim.js";
import { FileLine, FileList, LineCounts, Paths } from "./files.js";
import { head, hunksOf, withSections } from "./patch.js";

/** @typedef {import("../lib/types.js").Run} Run */
/** @typedef {ReturnType<typeof withSections>[number]} File */
/** @typedef {{taskID?: string, directory: string, base: string, tree: string, files: File[], truncated: boolean, leftOut?: string[], problem?: string}} Part */

const firstFiles = 100;
const portionLines = 400;
/** Files are open from the start until their patches add up to this. */
const openChars = 40_000;
const readingTools = ["read", "glob", "grep", "webfetch"];

/** The patches are fetched again only if a tree is another. @param {string} runID @param {Part[] | undefined} known @returns {Promise<Part[]>} */
async function readParts(runID, known) {
  /** @param {Part[]} parts */
  const identity = (parts) => JSON.stringify(parts.map((part) => [part.base, part.tree, part.problem, part.leftOut]));
  if (known && identity((await command("workflow.diff", { runID, stat: true })).parts) === identity(known))
    return known;
  /** @type {{parts: (Part & {patch: string})[]}} */
  const { parts } = await command("workflow.diff", { runID });
  return parts.map((part) => ({ ...part, files: withSections(part) }));
}

/** @param {import("../lib/types.js").Frame} frame @param {Run} run */
function mayChangeFiles({ type, properties: { runID, event, sessionID, part } }, run) {
  if (runID === run.id) return type === "workflow.verification.finished" || ended({ state: event?.data.state });
  const done = part?.state && part.state.status !== "running" && !readingTools.includes(part.tool);
  return Boolean(done) && run.tasks.some((task) => task.sessionID === sessionID);
}

/** @param {{run: Run}} props */
export const Changes = ({ run }) =>
  run.imported
    ? html`<${Empty} title="No files here" icon="file">This run was imported, and an export holds no files.<//>`
    : html`<${Parts} run=${run} />`;

/** @param {{run: Run}} props */
function Parts({ run }) {
  const { data, error, reload } = useLive(
    (/** @type {Part[] | undefined} */ known) => readParts(run.id, known),
    (frame) => mayChangeFiles(frame, run),
    [run.id],
  );
  useReturn(reload);
  const [filter, setFilter] = useState("");
  const files = useMemo(() => data?.flatMap((part) => part.files) ?? [], [data]);
  const failure = error && html`<${Failure} error=${error} retry=${reload} />`;
  if (!data) return failure || html`<${Loading} />`;

  if (!data.some((part) => part.files.length > 0 || part.problem || part.leftOut)) {
    return html`${failure}<${Empty} title=${ended(run) ? "No changes" : "No changes yet"} icon="file">
      ${ended(run) ? "This run changed no file, apart from any that git ignores." : "Files show up here as the run changes them."}
    <//>`;
  }
  const wanted = filter.trim().toLowerCase();
  return html`<div class="changes stack">
    ${failure}
    ${
      files.length > 0 &&
      html`<div class="row wrap changes-head">
        <h2>${count(files.length, "file")} changed</h2><${LineCounts} files=${files} />
        ${(files.length > 8 || filter) && html`<input class="field" type="search" aria-label="Filter the files" placeholder="Filter by path" value=${filter} onInput=${typed(setFilter)} />`}
      </div>`
    }
    ${data.map((part) => html`<${Folder} key=${part.directory} part=${part} wanted=${wanted} named=${data.length > 1} />`)}
  </div>`;
}

/** @param {{part: Part, wanted: string, named: boolean}} props */
function Folder({ part, wanted, named }) {
  return useMemo(() => {
    const { taskID, directory, truncated, leftOut, problem } = part;
    const name = taskID ? `The worktree of ${taskID}` : "The run's workspace";
    const files = part.files.filter(({ path }) => path.toLowerCase().includes(wanted));
    let room = openChars;
    /** @param {File} file */
    function draw(file) {
      const size = file.binary ? 0 : (file.sections?.[0]?.length ?? 0);
      const open = size > 0 && size <= room;
      if (open) room -= size;
      return html`<${FileChange} key=${file.path} file=${file} open=${open} />`;
    }
    const rows = files.map(draw);
    return html`<section class="stack" aria-label=${name}>
      <div>${(named || taskID) && html`<h3>${name}</h3>`}<p class="mono muted folder">${verbatim(directory)}</p></div>
      ${problem && html`<${Notice} tone="bad"><strong>This folder cannot be compared. </strong>${prose(sentence(problem))}<//>`}
      ${truncated && html`<${Notice} tone="warn">The change is too large to send whole. Every file is listed, but the last have no lines to show.<//>`}
      ${
        rows.length > 0
          ? html`<${FileList} key=${wanted} label="Changed files" items=${rows} first=${firstFiles} draw=${(/** @type {unknown} */ row) => row} />`
          : !problem && html`<p class="muted">${part.files.length > 0 ? "No path fits the filter." : "No changes."}</p>`
      }
      ${leftOut && html`<p class="muted">Untracked repositories and very large untracked files are not compared:</p><${Paths} label="Not compared" paths=${leftOut} />`}
    </section>`;
  }, [part, wanted, named]);
}

/** @param {{file: File, open: boolean}} props */
function FileChange({ file, open }) {
  const [shown, onToggle] = useDisclosure(open);
  return html`<li><details class="file" open=${shown} onToggle=${onToggle}>
    <summary><${Icon} name="chevron" /><${FileLine} file=${file} /></summary>
    ${shown && html`<${Lines} file=${file} />`}
  </details></li>`;
}

/** @param {{file: File}} props */
function Lines({ file: { sections, withheld, binary } }) {
  const [length, setLength] = useState(portionLines);
  const hunks = useMemo(() => (sections ? hunksOf(sections).replace(/\n$/, "") : ""), [sections?.join("")]);
  if (!hunks) {
    return html`<p class="muted">${
      withheld
        ? "Its lines are withheld: it is named like a secret, or holds a configured key."
        : binary
          ? "A binary file has no lines to show."
          : sections
            ? "The file is empty."
            : "Its lines are left out, as the change is too large."
    }</p>`;
  }
  const shown = head(hunks, length);
  return html`<div class="diff-file">
    <${Hunks} text=${shown} />
    ${shown.length < hunks.length && html`<button type="button" class="unfold" onClick=${() => setLength(length + 2 * portionLines)}>Show more of this file</button>`}
  </div>`;
}
