import { command } from "../lib/api.js";
import { useLive, useReturn } from "../lib/live.js";
import { Failure, html, Icon } from "../lib/ui.js";
import { prose } from "../text/verbatim.js";

/** @typedef {{name: string, source: string, path?: string, description: string, params: import("./params.js").Declared, problem?: string}} Entry */

/** @type {Record<string, string>} */
const sources = { project: "this project", user: "yours", "built-in": "recipe" };

/** The named workflows, and last a plan of one's own, whose name is empty. @param {{chosen: string, onPick: (name: string) => void}} props */
export function Library({ chosen, onPick }) {
  /** @type {() => Promise<Entry[]>} */
  const load = () => command("workflow.library");
  const { data, error, reload } = useLive(load, () => false, []);
  useReturn(reload);
  const entries = data?.toSorted((a, b) => Number(b.name === "fix") - Number(a.name === "fix")) ?? [];
  return html`
    ${error && html`<${Failure} error=${error} retry=${reload} />`}
    <div class="library" role="group" aria-label="Workflows">
      ${entries.map(
        ({
          name,
          source,
          path,
          description,
          problem,
        }) => html`<button key=${name} type="button" aria-pressed=${name === chosen} title=${problem ?? path} onClick=${() => onPick(name)}>
          <span class="row"><strong class="clip">${name}</strong>${problem && html`<span class="state tone-warn" role="img" aria-label="Cannot run yet"><${Icon} name="alert" /></span>`}<span class="fine">${sources[source]}</span></span>
          <span class="muted">${prose(description || (problem ?? ""))}</span>
        </button>`,
      )}
      ${
        (data || error) &&
        html`<button key="" type="button" aria-pressed=${!chosen} onClick=${() => onPick("")}>
          <strong>Your own plan</strong><span class="muted">Paste YAML or JSON, or open a file.</span>
        </button>`
      }
    </div>`;
}
