import { remembered, Store } from "./store.js";

/** The browser's token. Empty when it is signed out. */
export const token = remembered("reeve.token");

/** Set from the moment that the daemon refuses the token until the next sign-in, so that every tab can say so. */
export const lapsed = remembered("reeve.lapsed");

/** The id of the project that this tab shows. */
export const projectID = new Store("");

/** A refusal from the daemon or, with status 0, no answer at all. */
export class ApiError extends Error {
  /** @param {number} status @param {{name: string, error: string, data?: {ids?: string[]}, issues?: import("./types.js").Issue[]}} body */
  constructor(status, { name, error, data, issues }) {
    super(error);
    this.status = status;
    this.name = name;
    this.issues = issues ?? [];
    this.ids = data?.ids;
  }
}

/** Sends a request with the token and the project, and returns a successful response. @param {string} path @param {RequestInit} init */
export async function send(path, init) {
  const sent = token.value;
  const headers = new Headers();
  if (sent) headers.set("Authorization", `Bearer ${sent}`);
  if (projectID.value) headers.set("X-Mendcode-Workspace", projectID.value);
  // With credentials, a 401 would make the browser ask for a password.
  const response = await fetch(path, { ...init, headers, credentials: "omit", cache: "no-store" }).catch(() => {
    throw new ApiError(0, { name: "Unreachable", error: "The daemon does not answer." });
  });
  if (response.ok) return response;
  if (response.status === 401 && token.value === sent && !path.startsWith("/console/")) {
    lapsed.set("yes");
    token.set("");
  }
  throw new ApiError(response.status, await response.json());
}

/** @param {string} method @param {string} path @param {unknown} [body] @returns {Promise<any>} */
export async function request(method, path, body) {
  const response = await send(path, { method, body: JSON.stringify(body) });
  return response.json();
}

/** @param {string} type @param {object} [args] */
export const command = (type, args) => request("POST", "/command", { type, ...args });

/**
 * The items of a paged command, newest first: all of them, or those of the first pages.
 * @param {string} type @param {object} args
 * @returns {Promise<{items: any[], more: boolean}>}
 */
export async function readPages(type, args, pages = Infinity) {
  const items = [];
  let before;
  do {
    /** @type {import("./types.js").Page<unknown>} */
    const page = await command(type, { ...args, before });
    items.push(...page.items);
    before = page.nextBefore;
  } while (before && --pages > 0);
  return { items, more: Boolean(before) };
}
