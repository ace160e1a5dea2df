/** @typedef {import("./types.js").Usage} Usage */

const compact = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });
const whole = new Intl.NumberFormat("en");
const timeOfDay = new Intl.DateTimeFormat(undefined, { timeStyle: "medium", hourCycle: "h23" });
const hourAndMinute = new Intl.DateTimeFormat(undefined, { timeStyle: "short", hourCycle: "h23" });
const dayAndTime = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

/** "340ms", "4.2s", "3m 05s", "2h 10m", "3d 4h". @param {number} ms */
export function duration(ms) {
  if (ms < 1000) return `${Math.max(0, Math.floor(ms))}ms`;
  if (ms < 10_000) return `${Math.floor(ms / 100) / 10}s`;
  const seconds = Math.floor(ms / 1000);
  const minutes = Math.floor(seconds / 60);
  const hours = Math.floor(minutes / 60);
  if (minutes === 0) return `${seconds}s`;
  if (hours === 0) return `${minutes}m ${String(seconds % 60).padStart(2, "0")}s`;
  if (hours < 24) return `${hours}h ${String(minutes % 60).padStart(2, "0")}m`;
  return `${Math.floor(hours / 24)}d ${hours % 24}h`;
}

/** "12.4k", of a count or of a usage's input and output together. @param {number | Usage} used */
export const tokens = (used) =>
  compact.format(typeof used === "number" ? used : used.inputTokens + used.outputTokens).replace("K", "k");

/** "$0.42", or a dash where the price is unknown. @param {number | undefined} usd */
export function cost(usd) {
  if (usd === undefined) return "–";
  return `$${usd.toFixed(usd > 0 && usd < 0.01 ? 4 : 2)}`;
}

/** "just now", "5m ago", "3h ago", "2d ago". @param {number} at */
export function ago(at, now = Date.now()) {
  const minutes = Math.floor((now - at) / 60_000);
  if (minutes < 1) return "just now";
  if (minutes < 60) return `${minutes}m ago`;
  return minutes < 24 * 60 ? `${Math.floor(minutes / 60)}h ago` : `${Math.floor(minutes / (24 * 60))}d ago`;
}

/** "14:03:22". @param {number} at */
export const clock = (at) => timeOfDay.format(at);

/** "Jan 2, 2027, 2:03 PM". @param {number} at */
export const date = (at) => dayAndTime.format(at);

/** "14:03" for a time of today, and with its date for any other. @param {number} at */
export const moment = (at) =>
  new Date(at).toDateString() === new Date().toDateString() ? hourAndMinute.format(at) : date(at);

/** @param {string} hash */
export const shortHash = (hash) => hash.replace("sha256:", "").slice(0, 10);

/** "1,000". @param {number} n */
export const number = (n) => whole.format(n);

/** "1 task", "1,000 tasks". @param {number} n @param {string} noun */
export const count = (n, noun, plural = `${noun}s`) => `${number(n)} ${n === 1 ? noun : plural}`;

/** @param {string} text */
export const sentence = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** "needs_input" as "Needs input". @param {string} name */
export const words = (name) => sentence(name.replaceAll("_", " "));
