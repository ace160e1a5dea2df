// The conversation with the memory assistant, which can only propose.

import { command } from "../lib/api.js";
import { submitted, typed, useAction, useDraft } from "../lib/form.js";
import { useLive } from "../lib/live.js";
import { Button, Empty, Failure, html, Icon, Loading, useLayoutEffect, useRef } from "../lib/ui.js";
import { Markdown } from "../text/markdown.js";
import { prose } from "../text/verbatim.js";
import { changesMemory } from "./entries.js";

/** @param {{categoryID: string, groupID: string}} props What the person is looking at, or empty. */
export function Assistant({ categoryID, groupID }) {
  /** @type {() => Promise<{history: {id: string, role: string, text: string}[]}>} */
  const load = () => command("memory.assistant.get");
  const { data, error, reload } = useLive(load, changesMemory, []);
  const [message, setMessage] = useDraft("assistant", "");
  const asking = useAction();
  const clearing = useAction();
  const log = useRef(/** @type {HTMLElement | null} */ (null));
  const history = data?.history ?? [];
  useLayoutEffect(
    () => log.current?.scrollTo(0, log.current.scrollHeight),
    [history.at(-1)?.id, asking.busy, asking.error],
  );

  // The message stays in its field until it has been answered, so a failure loses nothing.
  const ask = () =>
    message.trim() &&
    asking.run("ask", async () => {
      const context = { selectedCategoryID: categoryID || null, selectedGroupID: groupID || null };
      const answer = await command("memory.assistant.send", { message, context });
      if (answer.unanswered) throw new Error(answer.text);
      setMessage(undefined);
    });
  /** @param {KeyboardEvent} event */
  function press(event) {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    ask();
  }

  return html`<section class="card assistant" aria-label="Assistant">
    <header class="row">
      <h2 class="grow">Assistant</h2>
      ${history.length > 0 && html`<${Button} kind="ghost" busy=${Boolean(clearing.busy)} onClick=${() => clearing.run("clear", () => command("memory.assistant.clear"))}>Clear<//>`}
    </header>
    <div class="assistant-log stack" ref=${log} role="log" aria-label="Conversation" tabindex="0">
      ${error ? html`<${Failure} error=${error} retry=${reload} />` : !data && html`<${Loading} />`}
      ${
        data?.history.length === 0 &&
        !asking.busy &&
        html`<${Empty} title="Ask about memory" icon="agent">Say what has changed, or ask what is out of date. It proposes changes, and you decide.<//>`
      }
      ${history.map(({ id, role, text }) => (role === "user" ? html`<p key=${id} class="asked">${prose(text)}</p>` : html`<${Markdown} key=${id} text=${text} />`))}
      ${asking.busy && html`<p class="row muted"><${Icon} name="working" />Thinking</p>`}
      ${[asking.error, clearing.error].map((fault) => fault && html`<${Failure} error=${fault} />`)}
    </div>
    <form onSubmit=${submitted(ask)}>
      <textarea class="field growing" rows="1" aria-label="Message" placeholder="Write to the assistant" readonly=${Boolean(asking.busy)}
        value=${message} onInput=${typed(setMessage)} onKeyDown=${press} />
      <${Button} kind="primary" type="submit" off=${!message.trim() || Boolean(asking.busy)}>Send<//>
    </form>
  </section>`;
}
