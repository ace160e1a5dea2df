// A plan on its way to being a run: written or picked, checked as it changes, and started as it was shown.

import { command } from "../lib/api.js";
import { typed, useAction, useDraft } from "../lib/form.js";
import { words } from "../lib/format.js";
import { useLive } from "../lib/live.js";
import { go } from "../lib/route.js";
import { Button, Empty, Failure, html, Loading, useEffect, useRef } from "../lib/ui.js";
import { Editor } from "./editor.js";
import { modes, PlanPreview } from "./preview.js";

/** @typedef {{plan?: import("./preview.js").Plan, preview?: import("./preview.js").Preview, issues: import("./editor.js").Problem[]}} Verdict */
/** @typedef {Verdict & {text: string, permission: string, startKey: string}} Checked */
/** @typedef {{text: string, permission: string, saved?: {text: string, definitionID: string, revisionID: string}}} Draft */

const pauseMs = 300;
const maxFileMiB = 16;

const example = {
  name: "tour",
  objective: "A newcomer knows where to begin in this project.",
  tasks: [
    {
      kind: "agent",
      id: "survey",
      title: "Survey the project",
      mode: "read",
      prompt: "Describe the project's layout in ten lines.",
    },
    { kind: "human", id: "agree", title: "Read the survey", needs: ["survey"], prompt: "Is the survey right?" },
  ],
};

/** @param {unknown} plan */
const layOut = (plan) => `${JSON.stringify(plan, null, 2)}\n`;

/** @param {File} file */
async function readFile(file) {
  if (file.size > maxFileMiB << 20)
    throw new Error(`${file.name} is larger than ${maxFileMiB} MiB. Start it with reeve run.`);
  const bytes = new Uint8Array(await file.arrayBuffer());
  const encoding = { "255,254": "utf-16le", "254,255": "utf-16be" }[bytes.subarray(0, 2).join()] ?? "utf-8";
  try {
    // A text area has no other line ending, and a problem's place must be the same in both.
    return new TextDecoder(encoding, { fatal: true }).decode(bytes).replace(/\r\n?/g, "\n");
  } catch {
    throw new Error(`${file.name} is not text in UTF-8 or UTF-16.`);
  }
}

/** The daemon's verdict on the text, asked for once typing has paused. @param {string} text @param {string} permission */
function useCheck(text, permission) {
  const { data, error, reload } = useLive(
    /** @returns {Promise<Checked | null>} */
    async (/** @type {Checked | null | undefined} */ last) => {
      if (!text.trim()) return null;
      /** @type {Verdict} */
      const verdict = await command("workflow.check", { text, permission: permission || undefined });
      const same = last?.text === text && last.permission === permission;
      return { ...verdict, text, permission, startKey: same ? last.startKey : crypto.randomUUID() };
    },
    () => false,
    [],
  );
  useEffect(() => {
    const timer = setTimeout(reload, pauseMs);
    return () => clearTimeout(timer);
  }, [text, permission]);
  return {
    checked: text.trim() ? data : undefined,
    current: !error && data?.text === text && data.permission === permission,
    error,
    reload,
  };
}

/**
 * Starts what was previewed and nothing else. A revision cannot change, whereas the file of a named contract can.
 * The key makes a start that is sent again, as after a lost answer, give the same run.
 * @param {Checked} checked @param {Draft["saved"]} saved @returns {Promise<{id: string}>}
 */
async function start({ text, plan, preview, startKey }, saved) {
  const { revisionID, planHash } =
    saved?.text === text
      ? { ...saved, planHash: preview?.planHash }
      : await command("workflow.save", { plan, saved: false, source: "manual" });
  if (planHash !== preview?.planHash)
    throw new Error("The plan's contract has changed since the preview. Read the new preview, then start again.");
  return command("workflow.start", { revisionID, permission: preview?.permission, overlapKey: `console-${startKey}` });
}

export function StartPage() {
  const [draft, setDraft] = useDraft("plan", /** @type {Draft} */ ({ text: "", permission: "" }));
  const { text, permission, saved } = draft;
  const { checked, current, error, reload } = useCheck(text, permission);
  const source = useAction();
  const launch = useAction();
  const picker = useRef(/** @type {HTMLInputElement | null} */ (null));
  const ready = current && checked?.preview && checked.issues.length === 0;

  /** @param {Partial<Draft>} change */
  const set = (change) => setDraft({ ...draft, ...change });
  /** @param {File | undefined} file */
  const open = (file) => file && source.run("file", async () => set({ text: await readFile(file) }));
  /** @param {string} definitionID */
  const openSaved = (definitionID) =>
    source.run("saved", async () => {
      const { id, plan } = await command("workflow.revision.get", { definitionID });
      set({ text: layOut(plan), saved: { text: layOut(plan), definitionID, revisionID: id } });
    });
  const begin = () =>
    ready &&
    launch.run("start", async () => {
      const run = await start(checked, saved).finally(reload);
      setDraft(undefined);
      go(`/runs/${run.id}`);
    });
  /** @param {DragEvent} event */
  function drag(event) {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    if (event.type === "drop") open(event.dataTransfer.files[0]);
  }
  /** @param {{currentTarget: HTMLInputElement}} event */
  function picked({ currentTarget }) {
    open(currentTarget.files?.[0]);
    currentTarget.value = "";
  }

  return html`<div class="page start" onDragOver=${drag} onDrop=${drag}>
    <div class="stack">
      <div class="row wrap">
        <h1 class="grow">New run</h1>
        <${SavedPlans} chosen=${saved?.text === text ? saved.definitionID : ""} onPick=${openSaved} />
        <${Button} icon="folder" onClick=${() => picker.current?.click()}>Open a file<//>
        <input ref=${picker} type="file" accept=".yaml,.yml,.json" hidden onChange=${picked} />
      </div>
      ${source.error && html`<${Failure} error=${source.error} />`}
      <${Editor} text=${text} onChange=${(/** @type {string} */ next) => set({ text: next })} problems=${checked?.issues ?? []} stale=${!current} />
    </div>
    <section class="card preview" aria-label="Preview">
      <div class="preview-body stack" aria-busy=${Boolean(checked) && !current}>
        ${error && html`<${Failure} error=${error} retry=${reload} />`}
        ${
          !text.trim()
            ? html`<${Empty} title="See it before it runs" icon="play">
                <p>A plan's tasks, models and commands are shown here. Nothing runs until you start it.</p>
                <${Button} onClick=${() => set({ text: layOut(example) })}>Try an example<//>
              <//>`
            : checked?.preview && checked.plan
              ? html`<${PlanPreview} plan=${checked.plan} preview=${checked.preview} />`
              : checked
                ? html`<${Empty} title="This plan cannot start yet" icon="alert">Its problems are marked in the text and listed under it.<//>`
                : !error && html`<${Loading} />`
        }
      </div>
      <footer class="stack">
        ${launch.error && html`<${Failure} error=${launch.error} />`}
        <div class="row">
          <select class="field grow" aria-label="Permission" value=${permission} onInput=${typed((mode) => set({ permission: mode }))}>
            <option value="">Default permission</option>
            ${Object.keys(modes).map((mode) => html`<option value=${mode}>At most: ${words(mode)}</option>`)}
          </select>
          <${Button} kind="primary" icon="play" busy=${Boolean(launch.busy)} aria-disabled=${!ready || Boolean(launch.busy) || undefined} onClick=${begin}>Start run<//>
        </div>
      </footer>
    </section>
  </div>`;
}

/** @param {{chosen: string, onPick: (definitionID: string) => void}} props */
function SavedPlans({ chosen, onPick }) {
  /** @type {() => Promise<import("../lib/types.js").Page<{id: string, name: string}>>} */
  const load = () => command("workflow.definitions", { limit: 500 });
  const { data } = useLive(load, () => false, []);
  return (
    Boolean(data?.items.length) &&
    html`<select class="field saved-plans" aria-label="Saved plans" value=${chosen} onInput=${typed(onPick)}>
      <option value="" disabled>Saved plans</option>
      ${data?.items.map(({ id, name }) => html`<option value=${id}>${name}</option>`)}
    </select>`
  );
}
