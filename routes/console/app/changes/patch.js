// A folder's patch, cut into what it says of each file. Only a file that is opened is read any further.

/** @typedef {import("../lib/types.js").DiffFile} DiffFile */

const header = "diff --git ";

/** The sections of each file, of which one that became a link has two. @param {string} patch */
function sectionsByFile(patch) {
  /** @type {string[][]} */
  const files = [];
  let lastHeader = "";
  for (let start = 0, end = 0; start < patch.length; start = end) {
    end = patch.indexOf(`\n${header}`, start) + 1 || patch.length;
    const ownHeader = patch.slice(start, patch.indexOf("\n", start));
    if (ownHeader !== lastHeader) files.push([]);
    files.at(-1)?.push(patch.slice(start, end));
    lastHeader = ownHeader;
  }
  return files;
}

/**
 * A patch has the files in the order of their list, less those that are withheld and those past its limit.
 * @param {{files: DiffFile[], patch: string}} part @returns {(DiffFile & {sections?: string[]})[]}
 */
export function withSections({ files, patch }) {
  const sections = sectionsByFile(patch);
  let next = 0;
  return files.map((file) => ({ ...file, sections: file.withheld ? undefined : sections[next++] }));
}

/** A file's hunks, after any mode that is not a plain file's. @param {string[]} sections */
export function hunksOf(sections) {
  return sections
    .map((section) => {
      const first = section.indexOf("\n@@ ") + 1 || section.length;
      const modes = section.slice(0, first).match(/^(?:(?:old|new) mode |(?:new|deleted) file mode (?!100644))\d+\n/gm);
      return (modes ?? []).join("") + section.slice(first);
    })
    .join("");
}

/** The start of a text: that many lines, or fewer if they are very long. @param {string} text @param {number} lines */
export function head(text, lines) {
  const start = text.slice(0, lines * 200);
  return start.split("\n", lines).join("\n");
}
