// A plan on its way to being a run: written or picked, checked as it changes, and started as it was shown.

import { command } from "../lib/api.js";
import { typed, useAction, useDraft, usePick } from "../lib/form.js";
import { words } from "../lib/format.js";
import { useLive } from "../lib/live.js";
import { go } from "../lib/route.js";
import { Button, Empty, Failure, html, Loading, useEffect, useMemo, useRef, useState } from "../lib/ui.js";
import { start, useCheck } from "./check.js";
import { Editor } from "./editor.js";
import { Library } from "./library.js";
import { ParamForm, unfilled, valuesFor } from "./params.js";
import { modes, PlanPreview } from "./preview.js";

/**
 * @typedef {object} Draft
 * @property {string} text One's own plan, which is kept while a named workflow is chosen.
 * @property {string} permission
 * @property {import("./params.js").Values} [values]
 * @property {{name: string, text: string, params: import("./params.js").Declared}} [workflow]
 * @property {{text: string, definitionID: string, revisionID: string}} [saved]
 */

const maxFileMiB = 16;

const example = `name: tour
objective: A newcomer knows where to begin in this project.
tasks:
  - kind: agent
    id: survey
    title: Survey the project
    mode: read
    prompt: Describe the project's layout in ten lines.
  - kind: human
    id: agree
    title: Read the survey
    needs: [survey]
    prompt: Is the survey right?
`;

/** @param {unknown} plan */
const layOut = (plan) => `${JSON.stringify(plan, null, 2)}\n`;

/** A text area has no other line ending, and a problem's place must be the same in both. @param {string} text */
const withNewlines = (text) => text.replace(/\r\n?/g, "\n");

/** @param {File} file */
async function readFile(file) {
  if (file.size > maxFileMiB << 20)
    throw new Error(`${file.name} is larger than ${maxFileMiB} MiB. Start it with reeve run.`);
  const bytes = new Uint8Array(await file.arrayBuffer());
  const encoding = { "255,254": "utf-16le", "254,255": "utf-16be" }[bytes.subarray(0, 2).join()] ?? "utf-8";
  try {
    return withNewlines(new TextDecoder(encoding, { fatal: true }).decode(bytes));
  } catch {
    throw new Error(`${file.name} is not text in UTF-8 or UTF-16.`);
  }
}

export function StartPage() {
  const [draft, setDraft] = useDraft("plan", /** @type {Draft} */ ({ text: "", permission: "" }));
  const { permission, workflow, values = {} } = draft;
  const { text } = workflow ?? draft;
  const saved = draft.saved?.text === text ? draft.saved : undefined;
  const { checked, current, error, reload } = useCheck(text, permission, values);
  const launch = useAction();
  const picker = useRef(/** @type {HTMLInputElement | null} */ (null));
  const [picks, setPicks] = useState(0);
  const source = usePick((/** @type {Partial<Draft>} */ change) => {
    set(change);
    setPicks(picks + 1);
  });
  const key = useMemo(() => crypto.randomUUID(), [text, permission, JSON.stringify(values)]);
  // A workflow that was just picked has its form before it has a verdict.
  const declared = (!current && workflow?.params) || checked?.params;
  const [blank] = unfilled(declared, values);
  const ready = current && checked?.preview && checked.issues.length === 0 && !blank && !source.busy;

  /** @param {Partial<Draft>} change */
  const set = (change) => setDraft({ ...draft, ...change });
  /** @param {string} next */
  function edit(next) {
    source.cancel();
    set(workflow ? { workflow: { ...workflow, text: next, params: declared ?? {} } } : { text: next });
  }
  /** @param {File | undefined} file */
  const open = (file) => file && source.run(async () => ({ text: await readFile(file), workflow: undefined }));
  /** @param {string} definitionID */
  const openSaved = (definitionID) =>
    source.run(async () => {
      const { id, plan } = await command("workflow.revision.get", { definitionID });
      return { text: layOut(plan), saved: { text: layOut(plan), definitionID, revisionID: id }, workflow: undefined };
    });
  /** @param {string} name */
  const pick = (name) =>
    source.run(async () => {
      const found = name && (await command("workflow.library.get", { name }));
      return { workflow: found ? { name, text: withNewlines(found.text), params: found.params } : undefined };
    });
  const begin = () =>
    ready &&
    launch.run("start", async () => {
      const params = valuesFor(declared, values);
      const run = await start(checked, { params, key, revisionID: saved?.revisionID }).finally(reload);
      setDraft(undefined);
      go(`/runs/${run.id}`);
    });
  // What was picked needs no pause before its check.
  useEffect(() => void (picks && reload()), [picks]);
  /** @param {KeyboardEvent} event */
  const press = (event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && begin();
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

  const editor = html`<${Editor} text=${text} onChange=${edit} problems=${checked?.issues ?? []} stale=${!current} />`;
  const form =
    Object.keys(declared ?? {}).length > 0 &&
    html`<${ParamForm} declared=${declared} entered=${values} focusKey=${workflow ? picks : 0}
      onChange=${(/** @type {Draft["values"]} */ next) => set({ values: next })} />`;

  return html`<div class="page start" onDragOver=${drag} onDrop=${drag} onKeyDown=${press}>
    <div class="stack start-source">
      <div class="row wrap">
        <h1 class="grow">New run</h1>
        <${SavedPlans} chosen=${saved?.definitionID ?? ""} onPick=${openSaved} />
        <${Button} icon="folder" onClick=${() => picker.current?.click()}>Open a file<//>
        <input ref=${picker} type="file" accept=".yaml,.yml,.json" hidden onChange=${picked} />
      </div>
      <${Library} chosen=${workflow?.name ?? ""} onPick=${pick} />
      ${source.error && html`<${Failure} error=${source.error} />`}
      ${workflow ? html`${form}<${PlanFold} key=${workflow.name} wrong=${current && !checked?.preview}>${editor}<//>` : html`${editor}${form}`}
    </div>
    <section class="card preview" aria-label="Preview">
      <div class="preview-body stack" aria-busy=${Boolean(checked) && !current}>
        ${error && html`<${Failure} error=${error} retry=${reload} />`}
        ${
          !text.trim()
            ? html`<${Empty} title="See it before it runs" icon="play">
                <p>Pick a workflow or paste a plan, and its tasks, models and commands are shown here. Nothing runs until you start it.</p>
                <${Button} onClick=${() => edit(example)}>Try an example<//>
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
        ${blank && html`<p class="fine">Fill in <code>${blank}</code> to start.</p>`}
        <div class="row">
          <select class="field grow" aria-label="Permission" value=${permission} onInput=${typed((mode) => set({ permission: mode }))}>
            <option value="">Default permission</option>
            ${Object.keys(modes).map((mode) => html`<option value=${mode}>At most: ${words(mode)}</option>`)}
          </select>
          <${Button} kind="primary" icon="play" busy=${Boolean(launch.busy)} off=${!ready} onClick=${begin}>Start run<//>
        </div>
      </footer>
    </section>
  </div>`;
}

/** A named workflow's text, which opens by itself to show a problem. @param {{wrong: boolean, children: import("../lib/types.js").Children}} props */
function PlanFold({ wrong, children }) {
  const [open, setOpen] = useState(false);
  useEffect(() => void (wrong && setOpen(true)), [wrong]);
  return html`<${Button} kind="ghost" class="plan-fold" icon=${open ? "down" : "chevron"} aria-expanded=${open} onClick=${() => setOpen(!open)}>Read or edit its plan<//>
    ${open && children}`;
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
