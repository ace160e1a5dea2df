// The saved facts: one row each, and the form that adds or changes one.

import { command } from "../lib/api.js";
import { submitted, typed, useAction, useDraft } from "../lib/form.js";
import { ago, date, words } from "../lib/format.js";
import { Button, Dialog, Failure, html, useLayoutEffect, useRef, useState } from "../lib/ui.js";
import { prose } from "../text/verbatim.js";

/** @typedef {{id: string, scope: string, text: string, categoryID: string, groupID?: string, pinned: boolean, revision: number, updatedAt: number}} Entry */

/** @type {Record<string, string>} */
export const scopes = { project: "This project", global: "All projects" };

/** @param {import("../lib/types.js").Frame} frame */
export const changesMemory = (frame) => frame.type === "memory.updated";

/** @param {{entry: Entry, onEdit: () => void}} props */
export function EntryRow({ entry, onEdit }) {
  const [deleting, setDeleting] = useState(false);
  const { busy, error, run } = useAction();
  return html`<li class="memo">
    <div class="grow">
      <p class="memo-text">${prose(entry.text)}</p>
      <p class="memo-notes">
        ${entry.pinned && html`<span class="pinned">Pinned</span>`}
        <span>${words(entry.categoryID)}</span>
        ${entry.groupID && html`<span>${prose(entry.groupID)}</span>`}
        ${entry.scope === "global" && html`<span>${scopes.global}</span>`}
        <time title=${date(entry.updatedAt)}>${ago(entry.updatedAt)}</time>
      </p>
    </div>
    <${Button} kind="ghost" icon="edit" label="Edit" onClick=${onEdit} />
    <${Button} kind="ghost" icon="trash" label="Delete" onClick=${() => setDeleting(true)} />
    ${
      deleting &&
      html`<${Dialog} title="Delete this entry?" onClose=${() => setDeleting(false)}>
        <div class="stack">
          <p class="memo-text muted">${prose(entry.text)}</p>
          ${error && html`<${Failure} error=${error} />`}
          <div class="dialog-actions">
            <${Button} onClick=${() => setDeleting(false)}>Keep it<//>
            <${Button} kind="danger" busy=${Boolean(busy)} onClick=${() => run("delete", () => command("memory.remove", { id: entry.id }))}>Delete entry<//>
          </div>
        </div>
      <//>`
    }
  </li>`;
}

/**
 * With no entry it adds one. A change names the revision that it began from, so it overwrites nobody's unseen.
 * @param {{entry?: Entry, categories: string[], onClose: () => void}} props
 */
export function EntryForm({ entry, categories, onClose }) {
  const { text = "", scope = "project", categoryID = "other", groupID = "", pinned = false, revision } = entry ?? {};
  const [draft, setDraft] = useDraft(`memory.${entry?.id ?? "new"}`, {
    text,
    scope,
    categoryID,
    groupID,
    pinned,
    revision,
  });
  const { busy, error, run } = useAction();
  const field = useRef(/** @type {HTMLElement | null} */ (null));
  useLayoutEffect(() => field.current?.focus(), []);
  const overtaken = draft.revision !== revision;

  /** @param {Partial<typeof draft>} change */
  const set = (change) => setDraft({ ...draft, ...change });
  function close() {
    setDraft(undefined);
    onClose();
  }
  const save = () =>
    run("save", () =>
      command(entry ? "memory.update" : "memory.add", { ...draft, id: entry?.id, revision }).then(close),
    );

  return html`<${Dialog} title=${entry ? "Edit the entry" : "Add an entry"} onClose=${onClose}>
    <form class="stack" onSubmit=${submitted(save)}>
      <label class="labelled"><span>Fact</span>
        <textarea ref=${field} class="field" rows="4" required placeholder="Run the tests with make check" value=${draft.text} onInput=${typed((next) => set({ text: next }))} />
      </label>
      <div class="memo-fields">
        <label class="labelled"><span>Category</span>
          <select class="field" value=${draft.categoryID} onInput=${typed((next) => set({ categoryID: next }))}>
            ${categories.map((id) => html`<option value=${id}>${words(id)}</option>`)}
          </select>
        </label>
        <label class="labelled"><span>Applies to</span>
          <select class="field" value=${draft.scope} onInput=${typed((next) => set({ scope: next }))}>
            ${Object.entries(scopes).map(([id, name]) => html`<option value=${id}>${name}</option>`)}
          </select>
        </label>
      </div>
      <label class="labelled"><span>Group</span>
        <input class="field" placeholder="Optional" value=${draft.groupID} onInput=${typed((next) => set({ groupID: next }))} />
      </label>
      <label class="row">
        <input type="checkbox" checked=${draft.pinned} onChange=${() => set({ pinned: !draft.pinned })} />Pin it, so that agents are told it first
      </label>
      ${overtaken && !busy && html`<div class="notice tone-warn" role="alert"><p>This entry was changed elsewhere, and now says: ${prose(text)}</p></div>`}
      ${error && html`<${Failure} error=${error} />`}
      <div class="dialog-actions">
        <${Button} onClick=${close}>Cancel<//>
        <${Button} kind="primary" type="submit" busy=${Boolean(busy)}>${overtaken && !busy ? "Replace it" : "Save"}<//>
      </div>
    </form>
  <//>`;
}
