// One entry of a transcript: a prompt, words, reasoning, a tool call or a failure.

import { request } from "../lib/api.js";
import { duration, words } from "../lib/format.js";
import { useLive } from "../lib/live.js";
import { Failure, html, Icon, Notice, StateIcon, useDisclosure, useMemo } from "../lib/ui.js";
import { Diff } from "../text/diff.js";
import { Markdown } from "../text/markdown.js";
import { Code, prose, verbatim } from "../text/verbatim.js";
import { Transcript } from "./transcript.js";

/** @typedef {import("./feed.js").ToolState} ToolState */
/** @typedef {import("../lib/types.js").State} State */
/** @typedef {import("../lib/types.js").Children} Children */
/** @typedef {import("../lib/ui.js").IconName} IconName */

const shownLines = 16;

/** Each built-in tool's icon, its name in words, and the argument that says what it is about. @type {Map<string, [IconName, string, string]>} */
const tools = new Map([
  ["bash", ["terminal", "Run", "command"]],
  ["read", ["file", "Read", "filePath"]],
  ["edit", ["edit", "Edit", "filePath"]],
  ["write", ["edit", "Write", "filePath"]],
  ["glob", ["search", "Find", "pattern"]],
  ["grep", ["search", "Search", "pattern"]],
  ["webfetch", ["down", "Fetch", "url"]],
  ["task", ["agent", "Sub-agent", "description"]],
  ["question", ["question", "Question", ""]],
  ["plan_review", ["file", "Plan review", "title"]],
]);

/** @param {{entry: import("./feed.js").Entry, state: State}} props */
export function EntryView({ entry, state }) {
  return useMemo(() => {
    const { info, part, notice } = entry;
    if (notice)
      return html`<${Notice} tone="info" icon="retry" class="entry"><strong>Model changed: </strong>${prose(notice)}<//>`;
    if (!part)
      return html`<div class="entry notice tone-bad"><${Icon} name="alert" /><p>${info.error?.data.message}</p></div>`;
    if (part.state)
      return html`<${Call} tool=${part.tool} call=${part.state} sessionID=${part.sessionID} state=${state} />`;
    const body = () => html`<${Markdown} text=${part.text ?? ""} />`;
    if (part.type === "reasoning") return html`<${Fold} icon="memory" title="Reasoning" body=${body} />`;
    if (info.actor)
      return html`<div class="entry steered"><p class="fine"><${Icon} name="human" /> Message from ${info.actor}</p><p>${prose(part.text ?? "")}</p></div>`;
    if (info.role === "user") return html`<${Fold} icon="human" title="Prompt" body=${body} />`;
    if (info.summary) return html`<${Fold} icon="fit" title="Summary of the conversation so far" body=${body} />`;
    return html`<div class="entry said">${body()}</div>`;
  }, [entry, state]);
}

/**
 * A row that opens. Its body is drawn only while it is open.
 * @param {{icon: IconName, title: string, open?: boolean, body: () => Children, children?: Children}} props
 */
export function Fold({ icon, title, open = false, body, children }) {
  const [shown, toggled] = useDisclosure(open);
  return html`<details class="entry disclosure" open=${shown} onToggle=${toggled}>
    <summary><${Icon} name=${icon} /><span class="disclosure-title">${verbatim(title)}</span>${children}<${Icon} name="chevron" /></summary>
    ${shown && html`<div class="disclosure-body">${body()}</div>`}
  </details>`;
}

/** @param {{tool: string, call: ToolState, sessionID: string, state: State}} props */
function Call({ tool, call, sessionID, state }) {
  const [icon, title, about] = tools.get(tool) ?? ["terminal", tool, ""];
  const { input, metadata: { diff, exit } = {}, time } = call;
  const subject = input[about];
  const live = state === "working" || state === "needs_input";
  const outcome = { running: live ? state : "stopped", error: "failed", completed: exit ? "failed" : "completed" }[
    call.status
  ];

  function body() {
    if (diff) return html`<${Diff} text=${String(diff)} />`;
    if (tool === "task") return html`<${SubAgent} call=${call} parentID=${sessionID} state=${outcome} />`;
    if (tool === "question" && call.status === "completed") return html`<${Answers} call=${call} />`;
    const result = call.error ?? call.output;
    return html`<dl class="exchange">
      ${Object.entries(input).map(
        ([name, value]) => html`<dt>${verbatim(name)}</dt><dd>
          ${tool === "plan_review" && name === "markdown" ? html`<${Markdown} text=${String(value)} />` : html`<${Value} value=${value} />`}
        </dd>`,
      )}
      ${result && html`<dt>${call.error ? "error" : "result"}</dt><dd><${Code} text=${result} fold=${shownLines} tail=${tool === "bash"} /></dd>`}
    </dl>`;
  }
  return html`<${Fold} icon=${icon} title=${title} open=${Boolean(diff)} body=${body}>
    <span class="clip grow mono">${typeof subject === "string" && verbatim(subject.slice(0, 200))}</span>
    <span class="disclosure-note">${exit ? `exit ${exit}` : time.end && time.start ? duration(time.end - time.start) : ""}</span>
    <${StateIcon} state=${outcome} />
  <//>`;
}

/** @param {{value: unknown}} props */
const Value = ({ value }) =>
  html`<${Code} text=${typeof value === "string" ? value : JSON.stringify(value, null, 2)} fold=${shownLines} />`;

/** @param {{call: ToolState}} props */
function Answers({ call }) {
  const answers = /** @type {string[][] | undefined} */ (call.metadata?.answers);
  const { questions } = call.input;
  if (!answers || !Array.isArray(questions)) return html`<${Value} value=${call.output} />`;
  return questions.map(
    ({ question }, i) =>
      html`<div><p class="muted">${question}</p><p>${answers[i]?.join(", ") || "No answer"}</p></div>`,
  );
}

/** @param {{call: ToolState, parentID: string, state: State}} props */
function SubAgent({ call, parentID, state }) {
  const named = call.metadata?.sessionId;
  // A call names its session only with its result. Until then, that is among the busy ones.
  async function find() {
    if (named || call.status !== "running") return undefined;
    const busy = Object.keys(await request("GET", "/session/status"));
    const sessions = await Promise.all(busy.map((id) => request("GET", `/session/${id}`).catch(() => undefined)));
    return sessions.find((each) => each?.parentID === parentID && each.title === call.input.description)?.id;
  }
  const found = useLive(
    async (/** @type {string | undefined} */ known) => known ?? find(),
    (frame) => frame.type === "session.status",
    [],
  );
  const sessionID = named ?? found.data;
  return html`
    <p class="muted">${words(String(call.input.subagent_type))} agent</p>
    ${sessionID ? html`<${Transcript} sessionID=${sessionID} state=${state} />` : html`<${Value} value=${call.input.prompt ?? ""} />`}
    ${call.error && html`<${Code} text=${call.error} />`}
    ${found.error && html`<${Failure} error=${found.error} retry=${found.reload} />`}`;
}
