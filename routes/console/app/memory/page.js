// The facts that agents are told, the changes proposed to them, and the assistant that proposes.

import { command, readPages } from "../lib/api.js";
import { typed } from "../lib/form.js";
import { words } from "../lib/format.js";
import { useShortcuts } from "../lib/keys.js";
import { useLive } from "../lib/live.js";
import { Button, Empty, Failure, html, Loading, useEffect, useRef, useState } from "../lib/ui.js";
import { Assistant } from "./assistant.js";
import { changesMemory, EntryForm, EntryRow, scopes } from "./entries.js";
import { Proposals } from "./proposals.js";

/** @typedef {import("./entries.js").Entry} Entry */
/** @typedef {{id: string, count: number}[]} Counts */

const everything = { query: "", scope: "", categoryID: "", groupID: "" };

/** @param {typeof everything} filter @param {number} pages */
async function readEntries(filter, pages) {
  const given = Object.fromEntries(Object.entries(filter).filter(([, value]) => value));
  const { items, more } = await readPages("memory.list", given, pages);
  return { entries: /** @type {Entry[]} */ (items), more, filtered: Object.keys(given).length > 0 };
}

export function MemoryPage() {
  const [{ filter, pages }, setView] = useState({ filter: everything, pages: 1 });
  const [form, setForm] = useState(/** @type {{entry?: Entry} | undefined} */ (undefined));
  // The old list stays until the new one has come, so that typing a search does not flicker.
  const { data, error, reload } = useLive(() => readEntries(filter, pages), changesMemory, []);
  useEffect(() => void reload(), [filter, pages]);
  /** @type {() => Promise<{categories: Counts, groups: Counts}>} */
  const readCounts = () => command("memory.categories");
  const { categories = [], groups = [] } = useLive(readCounts, changesMemory, []).data ?? {};
  const search = useRef(/** @type {HTMLElement | null} */ (null));
  useShortcuts({ "/": () => search.current?.focus() });

  /** @param {keyof typeof everything} name */
  const narrow = (name) => typed((value) => setView({ filter: { ...filter, [name]: value }, pages: 1 }));
  /** @param {keyof typeof everything} name @param {string} label @param {[string, string][]} options */
  const choice = (name, label, options) =>
    html`<select class="field" aria-label="Filter by ${label}" value=${filter[name]} onInput=${narrow(name)}>
      <option value="">Any ${label}</option>
      ${options.map(([id, text]) => html`<option key=${id} value=${id}>${text}</option>`)}
    </select>`;

  return html`<div class="page memory">
    <div class="stack">
      <div class="row">
        <div class="grow"><h1>Memory</h1><p class="muted">What agents are told first.</p></div>
        <${Button} icon="plus" onClick=${() => setForm({})}>Add entry<//>
      </div>
      <${Proposals} />
      <div class="memory-filters" role="search">
        <input ref=${search} class="field" type="search" aria-label="Search memory" placeholder="Search" value=${filter.query} onInput=${narrow("query")} />
        ${choice(
          "categoryID",
          "category",
          categories.map(({ id, count }) => [id, count ? `${words(id)} (${count})` : words(id)]),
        )}
        ${
          (groups.length > 0 || filter.groupID) &&
          choice(
            "groupID",
            "group",
            groups.map(({ id }) => [id, id]),
          )
        }
        ${choice("scope", "scope", Object.entries(scopes))}
      </div>
      ${error ? html`<${Failure} error=${error} retry=${reload} />` : !data && html`<${Loading} />`}
      ${
        data?.entries.length === 0 &&
        (data.filtered
          ? html`<${Empty} title="No entry matches" icon="search"><${Button} onClick=${() => setView({ filter: everything, pages: 1 })}>Show all entries<//><//>`
          : html`<${Empty} title="Nothing is remembered yet" icon="memory">Add what every agent should know: how to run the tests, a convention, something to leave alone.<//>`)
      }
      ${
        Boolean(data?.entries.length) &&
        html`<ul class="memory-entries" aria-label="Entries">
          ${data?.entries.map((entry) => html`<${EntryRow} key=${entry.id} entry=${entry} onEdit=${() => setForm({ entry })} />`)}
        </ul>`
      }
      ${data?.more && html`<${Button} onClick=${() => setView({ filter, pages: pages + 1 })}>Show older entries<//>`}
    </div>
    <${Assistant} categoryID=${filter.categoryID} groupID=${filter.groupID} />
    ${
      form &&
      html`<${EntryForm} entry=${data?.entries.find(({ id }) => id === form.entry?.id) ?? form.entry} categories=${categories.map(({ id }) => id)}
        onClose=${() => setForm(undefined)} />`
    }
  </div>`;
}
