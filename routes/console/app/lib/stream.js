// A browser allows six connections to a host across all its tabs, so the tabs of a project share one
// event stream: whichever holds the lock reads it and passes the frames on.
import { send } from "./api.js";
import { Store } from "./store.js";

/** @typedef {import("./types.js").Frame} Frame */

const firstRetryMs = 250;
const slowestRetryMs = 3000;

// These two are the tabs' own, and never come from the daemon.
export const lost = { type: "console.lost", properties: {} };
const joined = { type: "console.joined", properties: {} };

export const connection = new Store(/** @type {"connecting" | "live" | "lost"} */ ("connecting"));

/** @type {Set<(frame: Frame) => void>} */
const listeners = new Set();

/** Hands every frame to the listener, until the returned function is called. @param {(frame: Frame) => void} listener */
export function listen(listener) {
  listeners.add(listener);
  return () => void listeners.delete(listener);
}

/** Whether frames may have been missed before this one, so that the state must be read again. @param {Frame} frame */
export const followsGap = (frame) => frame.type === "server.connected" || frame.type === "server.resync";

/** Follows a project's changes, until the returned function is called. @param {string} project */
export function follow(project) {
  const name = `reeve.events.${project}`;
  const tabs = new BroadcastChannel(name);
  const end = new AbortController();
  const { signal } = end;
  let leading = false;

  tabs.onmessage = (/** @type {MessageEvent<Frame[]>} */ { data: frames }) => {
    if (frames[0]?.type !== joined.type) deliver(frames);
    else if (leading && connection.value !== "connecting")
      tabs.postMessage([{ ...joined, properties: { state: connection.value } }]);
    else if (frames[0].properties.state && connection.value === "connecting") {
      deliver([frames[0].properties.state === "live" ? { type: "server.connected", properties: {} } : lost]);
    }
  };
  tabs.postMessage([joined]);

  navigator.locks
    .request(name, { signal }, () => {
      leading = true;
      return keepReading(signal, (frames) => {
        tabs.postMessage(frames);
        deliver(frames);
      });
    })
    .catch((error) => signal.aborted || reportError(error));

  return () => {
    end.abort();
    tabs.close();
    connection.set("connecting");
  };
}

/** @param {Frame[]} frames */
function deliver(frames) {
  for (const frame of frames) {
    connection.set(frame.type === lost.type ? "lost" : "live");
    for (const listener of listeners) listener(frame);
  }
}

/** @param {AbortSignal} signal @param {(frames: Frame[]) => void} publish */
async function keepReading(signal, publish) {
  for (let delay = firstRetryMs; !signal.aborted; delay = Math.min(delay * 2, slowestRetryMs)) {
    for await (const frames of read(signal)) {
      delay = firstRetryMs;
      publish(frames);
    }
    if (signal.aborted) return;
    publish([lost]);
    await new Promise((resolve) => setTimeout(resolve, delay));
  }
}

/** Yields the frames of one connection as they arrive, and ends with it. @param {AbortSignal} signal @returns {AsyncGenerator<Frame[]>} */
async function* read(signal) {
  try {
    const { body } = await send("/event", { signal });
    const reader = /** @type {ReadableStream} */ (body).pipeThrough(new TextDecoderStream()).getReader();
    let rest = "";
    for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
      const lines = (rest + chunk.value).split("\n");
      rest = lines.pop() ?? "";
      yield lines.filter((line) => line.startsWith("data: ")).map((line) => JSON.parse(line.slice("data: ".length)));
    }
  } catch {
    // However a connection ends, the remedy is another.
  }
}
