import { request as http } from "../lib/api.js";
import { typed, useDraft } from "../lib/form.js";
import { Button, html, Tabs, useEffect, useRef, useState } from "../lib/ui.js";
import { Markdown } from "../text/markdown.js";
import { prose } from "../text/verbatim.js";
import { Answer, Answers, Note } from "./answer.js";

const tabs = [
  { id: "read", label: "Plan" },
  { id: "edit", label: "Edit" },
];

/** @param {import("./answer.js").FormProps} props */
export function ReviewForm({ request, answering }) {
  const review = /** @type {import("../lib/types.js").Review} */ (request.review);
  const [draft, setDraft] = useDraft(answering.draft, {
    markdown: review.markdown,
    comments: "",
    destination: review.destination,
  });
  const [tab, setTab] = useState("read");
  const plan = useRef(/** @type {HTMLElement | null} */ (null));
  const selected = useSelection(plan);
  const edited = draft.markdown !== review.markdown;
  const comments = draft.comments.trim() || undefined;
  const implementable = review.phase === "implement";

  /** @param {Partial<typeof draft>} change */
  const set = (change) => setDraft({ ...draft, ...change });
  /** @param {string} action */
  const reply = (action) => () =>
    http("POST", `/plan-review/${request.id}/reply`, {
      action,
      comments,
      markdown: edited ? draft.markdown : undefined,
      destination: action === "apply" ? draft.destination : undefined,
    });
  function quote() {
    set({ comments: `${comments ? `${comments}\n\n` : ""}${selected.replace(/^/gm, "> ")}\n` });
    plan.current?.parentElement?.parentElement?.querySelector("textarea")?.focus();
  }

  return html`
    <h2>${prose(request.title)}</h2>
    <div class="review">
      <div class="review-bar">
        <${Tabs} label="Plan" tabs=${tabs} selected=${tab} onSelect=${setTab} />
        ${selected && html`<${Button} kind="ghost" onMouseDown=${(/** @type {Event} */ event) => event.preventDefault()} onClick=${quote}>Comment on selection<//>`}
        ${edited && !selected && html`<${Button} kind="ghost" icon="retry" onClick=${() => set({ markdown: review.markdown })}>Undo my edits<//>`}
      </div>
      ${
        tab === "read"
          ? html`<div ref=${plan} class="review-plan"><${Markdown} text=${draft.markdown} /></div>`
          : html`<textarea class="field mono" aria-label="Plan in Markdown" spellcheck=${false} value=${draft.markdown}
              onInput=${typed((markdown) => set({ markdown }))} />`
      }
    </div>
    <${Note} label="Comments" hint="Sent with any decision. Select text above to quote it." value=${draft.comments}
      onChange=${(/** @type {string} */ text) => set({ comments: text })} />
    ${
      review.destinations.length > 1 &&
      html`<label class="row muted">Implement as
        <select class="field destination" value=${draft.destination} onInput=${typed((destination) => set({ destination }))}>
          ${review.destinations.map((name) => html`<option>${name}</option>`)}
        </select>
      </label>`
    }
    <${Answers} answering=${answering}>
      ${implementable && html`<${Answer} answering=${answering} name="Apply" kind="primary" hint="The agent implements this plan" send=${reply("apply")} />`}
      <${Answer} answering=${answering} name="Accept" kind=${implementable ? undefined : "primary"} hint="The plan is agreed, and not implemented" send=${reply("accept")} />
      <${Answer} answering=${answering} name="Request changes" hint="The agent plans further from your edits or comments" unready=${!edited && !comments} send=${reply("edit")} />
      <${Answer} answering=${answering} name="Reject" kind="danger" send=${reply("reject")} />
      <${Answer} answering=${answering} name="Close undecided" kind="ghost" send=${reply("close")} />
    <//>
    <p class="muted fine">
      ${implementable ? "Apply has the agent implement the plan. Accept only agrees to it." : "This review is for planning only: nothing is implemented from it."}
      ${edited && " Your edits are sent with your decision."}
    </p>`;
}

/** The text that is selected within an element. @param {{current: HTMLElement | null}} element */
function useSelection(element) {
  const [text, setText] = useState("");
  useEffect(() => {
    function read() {
      const selection = getSelection();
      setText(selection && element.current?.contains(selection.anchorNode) ? String(selection).trim() : "");
    }
    document.addEventListener("selectionchange", read);
    return () => document.removeEventListener("selectionchange", read);
  }, []);
  return text;
}
