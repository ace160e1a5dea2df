import { request as http } from "../lib/api.js";
import { typed, useDraft } from "../lib/form.js";
import { html, useId } from "../lib/ui.js";
import { prose } from "../text/verbatim.js";
import { Answer, Answers } from "./answer.js";

/** @typedef {{picked: string[], own: string}} Choice */

/** @type {Choice} */
const nothing = { picked: [], own: "" };

/** @param {import("./answer.js").FormProps} props */
export function QuestionForm({ request, answering }) {
  const { id, questions = [] } = request;
  const [choices, setChoices] = useDraft(
    answering.draft,
    questions.map(() => nothing),
  );
  const answers = choices.map(({ picked, own }) => [...new Set(own.trim() ? [...picked, own.trim()] : picked)]);
  const given = answers.filter((answer) => answer.length > 0).length;
  return html`
    ${questions.map(
      (
        question,
        i,
      ) => html`<${Question} question=${question} choice=${choices[i]} numbered=${questions.length > 1 && `${i + 1} of ${questions.length}`}
        onChange=${(/** @type {Choice} */ choice) => setChoices(choices.with(i, choice))} />`,
    )}
    <${Answers} answering=${answering}>
      <${Answer} answering=${answering} name=${questions.length > 1 ? "Send answers" : "Send answer"} kind="primary" unready=${given === 0}
        send=${() => http("POST", `/question/${id}/reply`, { answers })} />
      <${Answer} answering=${answering} name="Dismiss" hint="The agent goes on without an answer" send=${() => http("POST", `/question/${id}/reject`)} />
      ${questions.length > 1 && html`<span class="muted">${given} of ${questions.length} answered</span>`}
    <//>`;
}

/** @param {{question: import("../lib/types.js").Question, choice: Choice, numbered: string | false, onChange: (choice: Choice) => void}} props */
function Question({
  question: { question, header, options, multiple, custom },
  choice: { picked, own },
  numbered,
  onChange,
}) {
  const group = useId();
  /** @param {string} label */
  function pick(label) {
    if (!multiple) onChange({ picked: [label], own: "" });
    else
      onChange({ picked: picked.includes(label) ? picked.filter((each) => each !== label) : [...picked, label], own });
  }
  return html`<fieldset class="question">
    <legend>
      <span class="muted">${prose([numbered, header, multiple && "choose any"].filter(Boolean).join(" · "))}</span>
      <strong>${prose(question)}</strong>
    </legend>
    ${options.map(
      ({ label, description }) => html`<label class="option">
        <input type=${multiple ? "checkbox" : "radio"} name=${group} checked=${picked.includes(label)} onChange=${() => pick(label)} />
        <span><strong>${prose(label)}</strong> <span class="muted">${prose(description)}</span></span>
      </label>`,
    )}
    ${
      custom &&
      html`<textarea class="field growing" rows="1" aria-label="Your own words" placeholder=${options.length > 0 ? "Or in your own words" : "Your answer"}
        value=${own} onInput=${typed((text) => onChange({ picked: multiple ? picked : [], own: text }))} />`
    }
  </fieldset>`;
}
