import { InboxPage, useWaiting } from "../inbox/page.js";
import { command, lapsed, projectID, token } from "../lib/api.js";
import { useLive } from "../lib/live.js";
import { useRoute } from "../lib/route.js";
import { useStore } from "../lib/store.js";
import { connection, follow, lost } from "../lib/stream.js";
import { Button, Empty, Failure, html, Icon, Loading, useEffect, useLayoutEffect, useRef } from "../lib/ui.js";
import { MemoryPage } from "../memory/page.js";
import { RunList } from "../runs/list.js";
import { RunPage } from "../runs/page.js";
import { StartPage } from "../start/page.js";
import { useErrorBoundary } from "../vendor/hooks.js";
import { Bar } from "./bar.js";
import { refusal } from "./session.js";

/** @typedef {import("../lib/types.js").Project} Project */

/** @type {Record<string, string>} */
const titles = { runs: "Runs", inbox: "Inbox", new: "New run", memory: "Memory" };

export function App() {
  return useStore(token) ? html`<${SignedIn} />` : html`<${SignedOut} />`;
}

/** A screen for when there is no project to show. @param {{title: string, children: import("../lib/types.js").Children}} props */
function Porch({ title, children }) {
  useEffect(() => {
    document.title = "reeve";
  }, []);
  return html`<main class="porch"><img src="icon.svg" alt="" width="40" height="40" /><h1>${title}</h1>${children}</main>`;
}

function SignedOut() {
  const error = useStore(refusal);
  const ended = useStore(lapsed);
  return html`<${Porch} title=${ended ? "Sign in again" : "Sign in to reeve"}>
    ${ended && html`<p role="alert">This browser's sign-in has expired or was revoked.</p>`}
    <p class="muted">Run this in your project's folder. It opens a link that signs this browser in.</p>
    <pre class="card">reeve web</pre>
    ${error && html`<${Failure} error=${error} />`}
  <//>`;
}

function SignedIn() {
  const chosen = useStore(projectID);
  /** @type {() => Promise<Project[]>} */
  const load = () => command("project.list");
  // No frame announces a project, but the stream of one that was removed cannot be opened again.
  const { data: projects, error, reload } = useLive(load, (frame) => frame.type === lost.type, [chosen]);
  const project = projects?.find(({ id }) => id === chosen);
  useLayoutEffect(() => {
    if (projects?.[0] && !project) projectID.set(projects[0].id);
  }, [projects, project]);

  if (project) return html`<${Console} key=${project.id} projects=${projects} project=${project} />`;
  if (error) return html`<${Porch} title="The console cannot load"><${Failure} error=${error} retry=${reload} /><//>`;
  if (projects?.length !== 0) return html`<${Loading} />`;
  return html`<${Porch} title="No project yet">
    <p class="muted">Run this in the folder that reeve should work in.</p>
    <pre class="card">reeve project add .</pre>
    <${Button} onClick=${reload}>Look again<//>
  <//>`;
}

/** @param {{projects: Project[], project: Project}} props */
function Console({ projects, project }) {
  const { page, id } = useRoute();
  const main = useRef(/** @type {HTMLElement | null} */ (null));
  useLayoutEffect(() => follow(project.id), []);

  const waiting = useWaiting();
  const requests = waiting.data ?? [];
  useLayoutEffect(() => {
    document.title = `${requests.length > 0 ? `(${requests.length}) ` : ""}${titles[page] ?? "Not found"} · reeve`;
  }, [requests.length, page]);

  // A new page is read from its top. The first keeps the browser's own start, before the skip link.
  const place = page === "runs" ? `runs/${id}` : page;
  const shown = useRef(place);
  useLayoutEffect(() => {
    if (shown.current === place) return;
    shown.current = place;
    main.current?.scrollTo(0, 0);
    if (!main.current?.contains(document.activeElement)) main.current?.focus();
  }, [place]);

  return html`<div class="shell">
    <${Button} class="skip" onClick=${() => main.current?.focus()}>Skip to content<//>
    <${Bar} page=${page} waiting=${requests.length} projects=${projects} project=${project} />
    <${Reconnecting} />
    <main ref=${main} tabindex="-1"><${Page} key=${place} page=${page} id=${id} project=${project} waiting=${waiting} /></main>
  </div>`;
}

function Reconnecting() {
  return html`<div role="status">
    ${
      useStore(connection) === "lost" &&
      html`<p class="reconnecting"><${Icon} name="working" /><span><strong>Reconnecting.</strong> The daemon does not answer, so this page may be out of date.</span></p>`
    }
  </div>`;
}

/** @param {{page: string, id?: string, project: Project, waiting: ReturnType<typeof useWaiting>}} props */
function Page({ page, id, project, waiting }) {
  const [fault, retry] = useErrorBoundary((error) => reportError(error));
  if (fault) return html`<div class="page"><${Failure} error=${fault} retry=${retry} /></div>`;
  switch (page) {
    case "runs":
      return id
        ? html`<${RunPage} id=${id} project=${project} requests=${waiting.data ?? []} />`
        : html`<${RunList} />`;
    case "inbox":
      return html`<${InboxPage} id=${id} waiting=${waiting} />`;
    case "new":
      return html`<${StartPage} />`;
    case "memory":
      return html`<${MemoryPage} />`;
    default:
      return html`<${Empty} title="There is no such page" icon="question"><a href="#/runs">Go to the runs</a><//>`;
  }
}
