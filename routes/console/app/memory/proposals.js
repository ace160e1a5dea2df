// Changes to memory that a model has suggested, and that wait for a person.

import { command, readPages } from "../lib/api.js";
import { typed, useAction, useDraft } from "../lib/form.js";
import { words } from "../lib/format.js";
import { useLive } from "../lib/live.js";
import { useSettled } from "../lib/settled.js";
import { Button, Failure, html, useRef } from "../lib/ui.js";
import { prose } from "../text/verbatim.js";
import { changesMemory, scopes } from "./entries.js";

/** @typedef {import("./entries.js").Entry} Entry */
/** @typedef {{id: string, action: {kind: string, text: string, scope?: string, targetID?: string, targetScope?: string, categoryID?: string, categoryIDs?: string[]}}} Proposal */

/** The pending proposals, oldest first, with the entries that they would change. */
async function readProposals() {
  /** @type {import("../lib/types.js").Page<Proposal>} */
  const { items } = await command("memory.proposals", { state: "pending", limit: 500 });
  /** @type {Entry[]} */
  const entries = items.some(({ action }) => action.targetID)
    ? (await readPages("memory.list", { limit: 500 })).items
    : [];
  return items
    .reverse()
    .map((proposal) => ({ proposal, target: entries.find(({ id }) => id === proposal.action.targetID) }));
}

export function Proposals() {
  const { data = [], error, reload } = useLive(readProposals, changesMemory, []);
  return html`
    ${error && html`<${Failure} error=${error} retry=${reload} />`}
    ${
      data.length > 0 &&
      html`<section class="proposals" aria-label="Proposals">
        <h2>Proposed changes <span class="count">${data.length}</span></h2>
        ${data.map((each) => html`<${ProposalRow} key=${each.proposal.id} ...${each} />`)}
      </section>`
    }`;
}

/** @param {{proposal: Proposal, target?: Entry}} props */
function ProposalRow({ proposal: { id, action }, target }) {
  const [text, setText] = useDraft(`proposal.${id}`, /** @type {string | false} */ (false));
  const { busy, error, run } = useAction();
  const row = useRef(/** @type {HTMLElement | null} */ (null));
  const settled = useSettled(row);
  const verb =
    { "delete-memory": "Delete", "move-memory": "Move", "explain-state": "Note" }[action.kind] ??
    (action.targetID ? "Change" : "Add");
  const writes = verb === "Add" || verb === "Change";
  const category = action.categoryID ?? action.categoryIDs?.[0];
  const scope = verb === "Add" ? (action.scope ?? "project") : action.targetScope;
  const place =
    (verb === "Add" || verb === "Move") &&
    [category && words(category), scope && scopes[scope]].filter(Boolean).join(" · ");

  /** @param {string} name @param {boolean} approve @param {string} [kind] */
  const decide = (name, approve, kind) =>
    html`<${Button} kind=${kind} busy=${busy === name} off=${!settled || Boolean(busy)}
      onClick=${() => run(name, () => command("memory.resolve", { id, approve, text: approve && text !== false ? text : undefined }).then(() => setText(undefined)))}>${name}<//>`;

  return html`<article ref=${row} class="proposal" aria-label="Proposal">
    <p class="memo-notes"><strong>${verb}</strong>${place && html`<span>${verb === "Move" && "to "}${prose(place)}</span>`}</p>
    ${action.targetID && html`<p class="memo-text">${!target ? html`<em class="muted">Its entry no longer exists.</em>` : verb === "Move" ? prose(target.text) : html`<del>${prose(target.text)}</del>`}</p>`}
    ${
      text === false
        ? html`<p class=${writes ? "memo-text" : "memo-text muted"}>${prose(action.text)}</p>`
        : html`<textarea class="field growing" aria-label="Proposed text" value=${text} onInput=${typed(setText)} />`
    }
    ${error && html`<${Failure} error=${error} />`}
    <div class="row">
      ${decide("Approve", true, "primary")}${decide("Reject", false)}
      ${writes && html`<${Button} kind="ghost" onClick=${() => setText(text === false ? action.text : undefined)}>${text === false ? "Reword" : "Undo rewording"}<//>`}
    </div>
  </article>`;
}
