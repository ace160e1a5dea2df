import { Freshness, vouchesForFiles } from "../changes/freshness.js";
import { readPages } from "../lib/api.js";
import { count, date, duration, sentence, shortHash, words } from "../lib/format.js";
import { useLive } from "../lib/live.js";
import { Badge, Empty, Failure, html, Icon, Loading, StateIcon, tone } from "../lib/ui.js";
import { Code, prose, verbatim } from "../text/verbatim.js";
import { currentReceipt } from "./facts.js";

/** @typedef {import("../lib/types.js").Receipt} Receipt */

const outputLines = 40;
const judges = {
  check: "Decided by a check",
  audit: "Judged by the auditor",
  both: "Decided by a check and the auditor",
};

/** @param {string} runID @returns {Promise<Receipt[]>} */
const readReceipts = async (runID) => (await readPages("workflow.receipt", { runID })).items;

/** @param {{run: import("../lib/types.js").Run, comparison: import("../changes/freshness.js").Comparison}} props */
export function Receipts({ run, comparison }) {
  // Receipts never change, and the run names its newest.
  const { data, error, reload } = useLive(
    () => readReceipts(run.id),
    () => false,
    [run.id, run.receipt?.id],
  );
  if (!data) return error ? html`<${Failure} error=${error} retry=${reload} />` : html`<${Loading} />`;

  const current = data.find(({ id }) => id === currentReceipt(run)?.id);
  const earlier = data.filter((receipt) => receipt !== current);
  return html`<div class="receipts stack">
    ${
      current
        ? html`<article class="receipt stack" aria-label="Receipt">
            <header class="verdict ${tone(current.outcome)}">
              <${StateIcon} state=${current.outcome} />
              <div class="grow">
                <h2>${words(current.outcome)}</h2>
                <p>${prose(sentence(current.summary))}</p>
                ${current.actor && html`<p class="muted">By ${current.actor}${current.reason && `: ${current.reason}`}</p>`}
              </div>
            </header>
            ${vouchesForFiles(current) && !run.imported && html`<${Freshness} comparison=${comparison} />`}
            <${Findings} receipt=${current} />
          </article>`
        : html`<${Empty} title=${run.state === "verifying" ? "Verifying" : "No receipt yet"} icon="shield">
            When the run ends, its receipt says what was checked and with what result.
          <//>`
    }
    ${earlier.length > 0 && html`<h3>Earlier rounds</h3>`}
    ${earlier.map(
      (receipt) => html`<details key=${receipt.id} class="foldout card">
        <summary>
          <${Icon} name="chevron" />
          <strong>${receipt.round > 0 ? `Round ${receipt.round}` : "Before verification"}</strong>
          <span class="clip grow muted">${receipt.summary}</span>
          <${Badge} state=${receipt.outcome} />
        </summary>
        <div class="receipt stack"><p>${prose(sentence(receipt.summary))}</p><${Findings} receipt=${receipt} /></div>
      </details>`,
    )}
  </div>`;
}

/** @param {{receipt: Receipt}} props */
function Findings({ receipt: { criteria, checks, violations, round, createdAt, planHash, tree, scripted } }) {
  const passed = criteria.filter(({ status }) => status === "pass").length;
  return html`
    ${
      violations &&
      html`<h3>Protected files <span class="muted">that differ from the run's start</span></h3>
        <ul class="card findings" aria-label="Protected files">${violations.map((violation) => html`<${Violation} ...${violation} />`)}</ul>`
    }
    ${
      criteria.length > 0 &&
      html`<h3>Criteria <span class="muted">${passed} of ${criteria.length} passed</span></h3>
        <ul class="card findings">${criteria.map((criterion) => html`<${Criterion} key=${criterion.id} ...${criterion} />`)}</ul>`
    }
    <${Checks} checks=${checks} note=${count(checks.length, "command")} />
    <p class="muted receipt-foot">
      ${round > 0 && `Round ${round} · `}${date(createdAt)} · plan <code title=${planHash}>${shortHash(planHash)}</code>
      ${tree && html` · tree <code title=${tree}>${shortHash(tree)}</code>`}
      ${scripted && " · the model was scripted"}
    </p>`;
}

/** @param {{checks: import("../lib/types.js").Check[], note: string}} props */
export const Checks = ({ checks, note }) =>
  checks.length > 0 &&
  html`<h3>Checks <span class="muted">${note}</span></h3>
    <ul class="card findings">${checks.map((check) => html`<${Check} key=${check.id} ...${check} />`)}</ul>`;

/** @param {NonNullable<Receipt["violations"]>[number]} violation */
const Violation = ({ path, change, taskID }) =>
  html`<li class="criterion">
    <div class="grow"><code>${verbatim(path)}</code>${taskID && html`<p class="muted">In the worktree of ${taskID}</p>`}</div>
    <${Badge} state="fail">${change === "mode" ? "Mode changed" : words(change)}<//>
  </li>`;

/** @param {import("../lib/types.js").Criterion} criterion */
const Criterion = ({ text, required, status, by, summary, evidence }) =>
  html`<li class="criterion">
    <div class="grow">
      <strong>${prose(text)}</strong>
      <p class="muted">${prose(sentence([by && judges[by], !required && "optional", summary].filter(Boolean).join(" · ")))}</p>
      ${evidence.length > 0 && html`<ul class="evidence mono" aria-label="Evidence">${evidence.map((item) => html`<li>${prose(item)}</li>`)}</ul>`}
    </div>
    <${Badge} state=${status} />
  </li>`;

/** @param {import("../lib/types.js").Check} check */
const Check = ({ command, passed, exitCode, durationMs, output }) =>
  html`<li><details class="foldout" open=${!passed}>
    <summary>
      <${Icon} name="chevron" />
      <code class="grow">${verbatim(command)}</code>
      <span class="muted">${exitCode !== undefined && `exit ${exitCode} · `}${duration(durationMs)}</span>
      <${Badge} state=${passed ? "pass" : "fail"} />
    </summary>
    ${output ? html`<div><${Code} text=${output} fold=${outputLines} tail /></div>` : html`<p class="muted">It printed nothing.</p>`}
  </details></li>`;
