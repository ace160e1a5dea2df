import { html } from "./lib/ui.js";
import { App } from "./shell/app.js";
import { signInFromLink } from "./shell/session.js";
import { render } from "./vendor/preact.js";

await signInFromLink();
// A link opened in a tab that already shows the console changes only the fragment.
addEventListener("hashchange", signInFromLink);
render(html`<${App} />`, /** @type {HTMLElement} */ (document.getElementById("app")));
