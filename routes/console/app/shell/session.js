import { command, lapsed, projectID, request, token } from "../lib/api.js";
import { go } from "../lib/route.js";
import { Store } from "../lib/store.js";

const projectKey = "reeve.project";

/** Why the last link did not sign the browser in. */
export const refusal = new Store(/** @type {Error | undefined} */ (undefined));

// A tab keeps its project through a reload, and a new tab begins with the one chosen last.
projectID.set(sessionStorage.getItem(projectKey) ?? localStorage.getItem(projectKey) ?? "");
projectID.watch((id) => {
  sessionStorage.setItem(projectKey, id);
  localStorage.setItem(projectKey, id);
});

/** Trades the code in the address, if there is one, for a token. The code leaves the address first. */
export async function signInFromLink() {
  const link = new URLSearchParams(location.hash.slice(1));
  const code = link.get("code");
  if (code === null) return;
  go("/runs", { replace: true });
  projectID.set(link.get("project") ?? projectID.value);
  try {
    token.set((await request("POST", "/console/sign-in", { code })).token);
    lapsed.set("");
    refusal.set(undefined);
  } catch (error) {
    if (!token.value) refusal.set(/** @type {Error} */ (error));
  }
}

/** Ends the token, in every tab. The browser forgets it even if the daemon cannot be told. */
export async function signOut() {
  try {
    await command("console.sign-out");
  } catch (error) {
    refusal.set(
      new Error(`This browser forgot its token, but could not revoke it: ${/** @type {Error} */ (error).message}`),
    );
  }
  token.set("");
  lapsed.set("");
}
