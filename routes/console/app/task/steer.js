import { command } from "../lib/api.js";
import { submitted, typed, useAction, useDraft } from "../lib/form.js";
import { Button, Failure, html, useState } from "../lib/ui.js";

/** @typedef {import("../lib/types.js").Task} Task */

/** @param {Task} task */
export const steerable = ({ kind, state, parked }) =>
  kind === "agent" && (state === "working" || state === "needs_input" || Boolean(parked));

/** A box for a message to a task's agent. @param {{runID: string, task: Task}} props */
export function Steer({ runID, task }) {
  const [message, setMessage] = useDraft(`steer.${runID}.${task.id}`, "");
  const [sent, setSent] = useState(false);
  const { busy, error, run } = useAction();
  const blank = !message.trim();
  const send = () =>
    blank ||
    run("steer", async () => {
      await command("workflow.steer", { runID, taskID: task.label, message });
      setMessage(undefined);
      setSent(true);
    });
  /** @param {KeyboardEvent} event */
  function press(event) {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    send();
  }
  return html`<form class="steer" onSubmit=${submitted(send)}>
    ${error && html`<${Failure} error=${error} />`}
    <div class="row">
      <textarea class="field growing" rows="1" aria-label="Message to the agent" placeholder="Steer the agent with a message" value=${message}
        readonly=${Boolean(busy)} onInput=${typed(setMessage)} onKeyDown=${press} />
      <${Button} type="submit" busy=${Boolean(busy)} off=${blank}>Send<//>
    </div>
    <p class="fine" role="status">${sent && blank && "Sent. It enters the transcript when the agent next calls its model."}</p>
  </form>`;
}
