import { Dialog, html } from "../lib/ui.js";

/** @type {Record<string, [string[], string][]>} */
const sheet = {
  Anywhere: [
    [["r"], "Runs"],
    [["i"], "Inbox"],
    [["m"], "Memory"],
    [["n"], "New run"],
    [["?"], "This sheet"],
  ],
  "In the list of runs": [
    [["/"], "Filter"],
    [["↑", "↓"], "Move between runs"],
  ],
  "In the inbox": [[["j", "k"], "Next and previous request"]],
  "In memory": [[["/"], "Search"]],
  "In a new run": [[["Ctrl", "Enter"], "Start it"]],
  "In a run": [
    [["1", "2", "3", "4", "5"], "Graph, timeline, history, receipt, changes"],
    [["←", "↑", "↓", "→"], "Move between tasks"],
    [["Enter"], "Open the task"],
    [["Esc"], "Close the task"],
    [["+", "-", "0"], "Zoom in, zoom out, fit"],
  ],
};

/** @param {{onClose: () => void}} props */
export const ShortcutSheet = ({ onClose }) =>
  html`<${Dialog} title="Keyboard shortcuts" onClose=${onClose}>
    ${Object.entries(sheet).map(
      ([place, shortcuts]) => html`<section class="shortcuts">
        <h3>${place}</h3>
        <dl>${shortcuts.map(([keys, effect]) => html`<dt>${effect}</dt><dd>${keys.map((key) => html`<kbd>${key}</kbd>`)}</dd>`)}</dl>
      </section>`,
    )}
  <//>`;
