import { Store, useStore } from "./store.js";

/** `#/runs/ID/TASK?view=timeline` is the page "runs", with an id, a task and a view. */
function parse() {
  const [path = "", query] = location.hash.slice(1).split("?");
  const [, page, id, task] = path.split("/");
  return {
    page: page || "runs",
    id: id || undefined,
    task: task || undefined,
    view: new URLSearchParams(query).get("view") ?? undefined,
  };
}

const route = new Store(parse());
addEventListener("hashchange", () => route.set(parse()));

export const useRoute = () => useStore(route);

/** Shows a path such as "/runs/ID". With replace, Back skips the place that is left. @param {string} path */
export function go(path, { replace = false } = {}) {
  history[replace ? "replaceState" : "pushState"](null, "", `#${path}`);
  route.set(parse());
}
