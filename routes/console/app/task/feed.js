// A session's transcript as one flat list, read once and then kept current by frames.

import { request } from "../lib/api.js";
import { useFrames, useLive } from "../lib/live.js";
import { useMemo, useState } from "../lib/ui.js";

/** @typedef {import("../lib/types.js").Frame} Frame */
/** @typedef {{id: string, role: "user" | "assistant", time: {created: number}, summary?: boolean, actor?: string, notice?: string, error?: {data: {message: string}}}} Info */
/** @typedef {{status: "running" | "completed" | "error", input: Record<string, unknown>, output?: string, error?: string, metadata?: Record<string, unknown>, time: {start: number, end?: number}}} ToolState */
/** @typedef {{id: string, sessionID: string, messageID: string, type: "text" | "reasoning" | "tool", text?: string, tool?: string, state?: ToolState}} Part */
/** @typedef {{id: string, info: Info, part?: Part, notice?: string}} Entry A part, a change of model, or why a turn failed. */

const firstMessages = 200;
const redrawMs = 50;

class Feed {
  /** @type {Entry[]} */
  entries = [];
  /** @type {Map<string, number>} */
  places = new Map();
  /** @type {Map<string, Info>} */
  messages = new Map();
  /** The reply that is arriving. @type {{messageID: string, text: string, reasoning: string} | undefined} */
  arriving;
  /** Why the model is being asked again. @type {string | undefined} */
  retrying;
  /** Zero once the whole transcript is wanted. */
  limit = firstMessages;
  /** When the oldest message here was made, if there may be older ones. */
  cutAt = 0;
  /** The frames that have come during a read, which may or may not reflect them. @type {Frame[] | undefined} */
  overlap;
  redrawOwed = false;

  /** @param {string} sessionID */
  async read(sessionID) {
    const { limit } = this;
    const overlap = /** @type {Frame[]} */ ([]);
    this.overlap = overlap;
    /** @type {{info: Info, parts: Part[]}[]} */
    const messages = await request("GET", `/session/${sessionID}/message${limit ? `?limit=${limit}` : ""}`).finally(
      () => {
        this.overlap = undefined;
      },
    );
    [this.entries, this.places, this.messages, this.arriving] = [[], new Map(), new Map(), undefined];
    for (const { info, parts } of messages) {
      this.addMessage(info);
      for (const part of parts) this.addPart(part);
    }
    this.cutAt = (messages.length === limit && messages[0]?.info.time.created) || 0;
    for (const frame of overlap) this.apply(frame);
    return this;
  }

  /** @param {Frame} frame */
  apply(frame) {
    this.overlap?.push(frame);
    const { info, part, status, messageID, partType, delta } = frame.properties;
    if (frame.type === "message.updated" && info.time.created > this.cutAt) this.addMessage(info);
    if (frame.type === "message.part.updated") this.addPart(part);
    if (frame.type === "session.status") {
      this.retrying = status.message;
      if (status.type !== "busy") this.arriving = undefined;
    }
    if (frame.type === "message.part.delta" && !this.messages.has(messageID)) {
      if (!this.arriving || this.arriving.messageID !== messageID)
        this.arriving = { messageID, text: "", reasoning: "" };
      this.arriving[/** @type {"text" | "reasoning"} */ (partType)] += delta;
    }
  }

  /** @param {Info} info */
  addMessage(info) {
    this.messages.set(info.id, info);
    if (this.arriving?.messageID === info.id) this.arriving = undefined;
    if (info.notice) this.put({ id: `${info.id}/notice`, info, notice: info.notice });
    if (info.error) this.put({ id: info.id, info });
  }

  /** @param {Part} part */
  addPart(part) {
    const info = this.messages.get(part.messageID);
    const late = part.state?.status === "running" && this.places.has(part.id);
    if (info && !late) this.put({ id: part.id, info, part });
  }

  /** @param {Entry} entry */
  put(entry) {
    const place = this.places.get(entry.id) ?? this.entries.length;
    this.places.set(entry.id, place);
    this.entries[place] = entry;
  }
}

/** The newest messages of a session, live. `readAll` adds the earlier ones. @param {string} sessionID */
export function useFeed(sessionID) {
  const [, redraw] = useState({});
  const feed = useMemo(() => new Feed(), [sessionID]);
  const { data, error, reload } = useLive(
    // An attempt names its session a moment before that is stored.
    () => feed.read(sessionID).catch((fault) => (fault.status === 404 ? feed : Promise.reject(fault))),
    () => false,
    [feed],
  );
  useFrames((frame) => {
    if (frame.properties.sessionID !== sessionID) return;
    feed.apply(frame);
    if (feed.redrawOwed) return;
    feed.redrawOwed = true;
    setTimeout(() => {
      feed.redrawOwed = false;
      redraw({});
    }, redrawMs);
  });
  function readAll() {
    feed.limit = 0;
    reload();
    redraw({});
  }
  return { feed: data, error, reload, readAll };
}
