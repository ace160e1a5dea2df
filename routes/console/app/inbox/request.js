// A request that waits for a person, answerable where it is shown.

import { command, request as http } from "../lib/api.js";
import { useAction, useDraft } from "../lib/form.js";
import { ago, count, date } from "../lib/format.js";
import { useNow } from "../lib/live.js";
import { useSettled } from "../lib/settled.js";
import { html, Icon, useRef, useState } from "../lib/ui.js";
import { Diff } from "../text/diff.js";
import { Markdown } from "../text/markdown.js";
import { Code, prose, verbatim } from "../text/verbatim.js";
import { Answer, Answers, Note } from "./answer.js";
import { QuestionForm } from "./question.js";
import { ReviewForm } from "./review.js";

/** @typedef {import("../lib/types.js").Request} Request */
/** @typedef {import("./answer.js").FormProps} FormProps */

/** @type {Record<Request["kind"], {name: string, icon: import("../lib/ui.js").IconName, Form: (props: FormProps) => unknown}>} */
export const kinds = {
  permission: { name: "Permission", icon: "shield", Form: PermissionForm },
  question: { name: "Question", icon: "question", Form: QuestionForm },
  plan_review: { name: "Plan review", icon: "file", Form: ReviewForm },
  gate: { name: "Approval", icon: "human", Form: GateForm },
};

/** `runName` is for a page that does not say which run asks. @param {{request: Request, runName?: string}} props */
export const RequestCard = (props) => html`<${Card} key=${props.request.id} ...${props} />`;

/** @param {{request: Request, runName?: string}} props */
function Card({ request, runName }) {
  const { name, icon, Form } = kinds[request.kind];
  const card = useRef(/** @type {HTMLElement | null} */ (null));
  const settled = useSettled(card);
  const { busy, error, run } = useAction();
  const [closed, setClosed] = useState("");
  const now = useNow(true, 30_000);
  const draft = `request.${request.tool?.callID ?? request.id}`;
  const [, setDraft] = useDraft(draft, undefined);

  /** @type {import("./answer.js").Answering["send"]} */
  const send = (reply, deliver) =>
    run(reply, async () => {
      const page = /** @type {HTMLElement | null | undefined} */ (card.current?.closest('[tabindex="-1"]'));
      try {
        await deliver();
        // The button goes, and Tab should lead from here to the next request.
        if (document.activeElement === document.body || card.current?.contains(document.activeElement))
          page?.focus({ preventScroll: true });
        setDraft(undefined);
        setClosed("Answered.");
      } catch (fault) {
        if (![404, 409].includes(/** @type {import("../lib/api.js").ApiError} */ (fault).status)) throw fault;
        setClosed("This request was closed before your answer arrived.");
      }
    });

  const from = [runName, request.taskID].filter(Boolean).join(" · ");
  return html`<article ref=${card} class="card request" aria-label=${name}>
    <header class="request-head">
      <span class="badge tone-warn"><${Icon} name=${icon} />${name}</span>
      <span class="clip grow muted">
        ${request.runID ? html`<a href="#/runs/${request.runID}/${request.taskID ?? ""}">${from || "Its run"}</a>` : "A session outside any run"}
      </span>
      <time class="muted" title=${date(request.createdAt)}>${ago(request.createdAt, now)}</time>
    </header>
    ${closed ? html`<p class="muted" role="status">${closed}</p>` : html`<${Form} request=${request} answering=${{ draft, held: !settled, busy, error, send }} />`}
  </article>`;
}

/** @param {FormProps} props */
function PermissionForm({ request, answering }) {
  const [message, setMessage] = useDraft(answering.draft, "");
  const { permission = "", always = [] } = request.permissionContext ?? {};
  const { detail, reason } = request;
  const isCommand = permission === "bash";
  const lines = detail.split("\n").length;
  /** @param {object} body */
  const reply = (body) => () => http("POST", `/permission/${request.id}/reply`, body);
  return html`
    <h2>${isCommand ? "Run a command" : verbatim(request.title)}</h2>
    ${permission === "edit" && /^--- .*\n\+\+\+ /m.test(detail) ? html`<${Diff} text=${detail} />` : detail && html`<${Code} text=${detail} />`}
    <dl class="terms">
      ${lines > 20 && html`<dt>Length</dt><dd>${count(lines, "line")}, all shown above</dd>`}
      ${reason && html`<dt>Why it asks</dt><dd>${prose(reason.replace(/^[^:]*: /, ""))}</dd>`}
      ${
        always.length > 0 &&
        html`<dt>Always allows</dt><dd>
          ${always.map((pattern) => (pattern === "*" ? `any ${permission.replaceAll("_", " ")} ` : html`<code>${verbatim(pattern)}</code> `))}
          <span class="muted">for the rest of this session</span>
        </dd>`
      }
    </dl>
    <${Note} label="Feedback" hint="Sent to the agent if you reject" value=${message} onChange=${setMessage} />
    <${Answers} answering=${answering}>
      <${Answer} answering=${answering} name="Allow once" kind="primary" send=${reply({ reply: "once" })} />
      ${always.length > 0 && html`<${Answer} answering=${answering} name="Always allow" send=${reply({ reply: "always" })} />`}
      <${Answer} answering=${answering} name="Reject" kind="danger" send=${reply({ reply: "reject", message })} />
    <//>`;
}

/** @param {FormProps} props */
function GateForm({ request, answering }) {
  const [note, setNote] = useDraft(answering.draft, "");
  const { runID, taskID, title, detail } = request;
  /** @param {string} type */
  const reply = (type) => () => command(type, { runID, taskID, reason: note.trim() || undefined });
  return html`
    <h2>${prose(title)}</h2>
    ${detail !== title && html`<${Markdown} text=${detail} />`}
    <${Note} label="Note" hint="Optional. Later tasks can read it." value=${note} onChange=${setNote} />
    <${Answers} answering=${answering}>
      <${Answer} answering=${answering} name="Approve" kind="primary" send=${reply("workflow.approve")} />
      <${Answer} answering=${answering} name="Reject" kind="danger" send=${reply("workflow.reject")} />
    <//>`;
}
