// All that waits for a person in the project, oldest first, with one request open at a time.

import { command } from "../lib/api.js";
import { ago } from "../lib/format.js";
import { useShortcuts } from "../lib/keys.js";
import { useLive, useNow } from "../lib/live.js";
import { go } from "../lib/route.js";
import { Empty, Failure, html, Icon, Loading, useLayoutEffect, useRef } from "../lib/ui.js";
import { verbatim } from "../text/verbatim.js";
import { kinds, RequestCard } from "./request.js";

/** @typedef {import("../lib/types.js").Request} Request */

/** Every open request. A list that is too large for one answer is read piece by piece. @returns {Promise<Request[]>} */
async function readRequests() {
  try {
    return (await command("interaction.list")).requests;
  } catch (error) {
    const { ids } = /** @type {import("../lib/api.js").ApiError} */ (error);
    if (!ids) throw error;
    /** @param {string} requestID */
    const read = (requestID) =>
      command("interaction.get", { requestID }).catch((fault) => (fault.status === 404 ? [] : Promise.reject(fault)));
    return (await Promise.all(ids.map(read))).flat();
  }
}

/** @returns {Promise<Map<string | undefined, string>>} */
async function readRunNames() {
  /** @type {import("../lib/types.js").Page<import("../lib/types.js").Run>} */
  const { items } = await command("workflow.list");
  return new Map(items.map(({ id, name }) => [id, name]));
}

export const useWaiting = () => useLive(readRequests, (frame) => frame.type.startsWith("server.request"), []);

/** @param {{id?: string, waiting: ReturnType<typeof useWaiting>}} props */
export function InboxPage({ id, waiting: { data: requests, error, reload } }) {
  const { data: names } = useLive(readRunNames, (frame) => frame.type === "workflow.run.created", []);
  const now = useNow(true, 30_000);
  const page = useRef(/** @type {HTMLElement | null} */ (null));

  // The open request stays open whatever else arrives, even when a restart gives it a new id.
  const last = useRef(/** @type {Request | undefined} */ (undefined));
  const was = last.current;
  const open =
    requests?.find((each) => each.id === id) ??
    requests?.find((each) => each.id === was?.id || (each.tool && each.tool.callID === was?.tool?.callID)) ??
    requests?.[0];
  last.current = open ?? was;
  useLayoutEffect(() => {
    // The focus of a card that has gone moves to the page, never to a button of the next card.
    if (was && document.activeElement === document.body) page.current?.focus();
    page.current?.querySelector("[aria-current]")?.scrollIntoView({ block: "nearest" });
  }, [open?.id]);

  /** @param {number} by */
  function step(by) {
    const next = open && requests?.[requests.indexOf(open) + by];
    if (next) go(`/inbox/${next.id}`, { replace: true });
  }
  useShortcuts({ j: () => step(1), k: () => step(-1) });

  return html`<div class="page stack inbox" ref=${page} tabindex="-1">
    <div class="row"><h1>Inbox</h1>${open && html`<span class="muted" role="status">${requests?.length} waiting</span>`}</div>
    ${error ? html`<${Failure} error=${error} retry=${reload} />` : !requests && html`<${Loading} />`}
    ${
      requests?.length === 0 &&
      html`<${Empty} title="Nothing waits for you" icon="inbox">Approvals, permissions, questions and plans to review appear here as agents ask.<//>`
    }
    ${
      open &&
      html`<div class="inbox-split">
        <nav class="inbox-list" aria-label="Requests">
          ${requests?.map(
            (
              each,
            ) => html`<a key=${each.id} href="#/inbox/${each.id}" aria-current=${each === open ? "true" : undefined}>
              <${Icon} name=${kinds[each.kind].icon} />
              <strong class="clip">${verbatim(each.title)}</strong>
              <time class="muted">${ago(each.createdAt, now)}</time>
              <span class="clip muted">${[kinds[each.kind].name, names?.get(each.runID), each.taskID].filter(Boolean).join(" · ")}</span>
            </a>`,
          )}
        </nav>
        <${RequestCard} request=${open} runName=${names?.get(open.runID)} />
      </div>`
    }
  </div>`;
}
