import { projectID } from "../lib/api.js";
import { useShortcuts } from "../lib/keys.js";
import { go } from "../lib/route.js";
import { remembered, useStore } from "../lib/store.js";
import { connection } from "../lib/stream.js";
import { Button, html, Icon, useState } from "../lib/ui.js";
import { signOut } from "./session.js";
import { ShortcutSheet } from "./shortcuts.js";

/** @typedef {import("../lib/types.js").Project} Project */

const places = [
  { page: "runs", name: "Runs", icon: "runs", key: "r" },
  { page: "inbox", name: "Inbox", icon: "inbox", key: "i" },
  { page: "memory", name: "Memory", icon: "memory", key: "m" },
  { page: "new", name: "New run", icon: "plus", key: "n" },
];

/** Empty follows the system. */
const theme = remembered("reeve.theme");
theme.watch((chosen) => document.documentElement.setAttribute("data-theme", chosen));

function switchTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const next = (theme.value || system) === "dark" ? "light" : "dark";
  theme.set(next === system ? "" : next);
}

/** @param {{page: string, waiting: number, projects: Project[], project: Project}} props */
export function Bar({ page, waiting, projects, project }) {
  const [sheet, setSheet] = useState(false);
  const state = useStore(connection);
  useShortcuts({
    ...Object.fromEntries(places.map((place) => [place.key, () => go(`/${place.page}`)])),
    "?": () => setSheet(true),
  });
  return html`<header class="bar">
    <a class="brand" href="#/runs"><img src="icon.svg" alt="" width="22" height="22" />reeve</a>
    <${ProjectSwitcher} projects=${projects} project=${project} />
    <nav aria-label="Pages">
      ${places.map(
        (place) => html`<a href="#/${place.page}" aria-current=${place.page === page ? "page" : undefined}>
          <${Icon} name=${place.icon} />${place.name}
          ${place.page === "inbox" && waiting > 0 && html`<span class="count">${waiting}<span class="unseen"> waiting</span></span>`}
        </a>`,
      )}
    </nav>
    <div class="bar-tools">
      <span class="connection" data-connection=${state}>${{ connecting: "Connecting", live: "Live", lost: "Offline" }[state]}</span>
      <${Button} kind="ghost" icon="keyboard" label="Keyboard shortcuts" class="wide-only" onClick=${() => setSheet(true)} />
      <${Button} kind="ghost" icon="moon" label="Switch between light and dark" onClick=${switchTheme} />
      <${Button} kind="ghost" icon="signOut" label="Sign out" onClick=${signOut} />
    </div>
    ${sheet && html`<${ShortcutSheet} onClose=${() => setSheet(false)} />`}
  </header>`;
}

/** The browser's own menu, with whole paths, lies unseen over the folder's name. @param {{projects: Project[], project: Project}} props */
function ProjectSwitcher({ projects, project }) {
  /** @param {{currentTarget: HTMLSelectElement}} event */
  function choose({ currentTarget }) {
    projectID.set(currentTarget.value);
    go("/runs");
  }
  return html`<div class="switcher" title=${project.directory}>
    <span class="clip">${project.directory.split("/").at(-1) || "/"}</span>
    <${Icon} name="down" />
    <select aria-label="Project" value=${project.id} onChange=${choose}>
      ${projects.map(({ id, directory }) => html`<option value=${id}>${directory}</option>`)}
    </select>
  </div>`;
}
