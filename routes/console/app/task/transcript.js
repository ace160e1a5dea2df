// A transcript is drawn in blocks, each only while it is near the view, so its length costs little.

import { Button, Failure, html, Icon, Loading, useLayoutEffect, useMemo, useRef, useState } from "../lib/ui.js";
import { Markdown } from "../text/markdown.js";
import { EntryView, Fold } from "./entry.js";
import { useFeed } from "./feed.js";

/** @typedef {import("./feed.js").Entry} Entry */
/** @typedef {import("../lib/types.js").State} State */

const blockEntries = 40;
const leastEntryPx = 32;
/** A transcript this short is drawn whole, so that the browser can search it. */
const wholeEntries = 400;
/** A view this close to the end counts as at the end. */
const tailPx = 24;

/**
 * `state` is that of the work, and says what a call with no result is doing.
 * @param {{sessionID: string, state: State}} props
 */
export function Transcript({ sessionID, state }) {
  const { feed, error, reload, readAll } = useFeed(sessionID);
  const view = useTail();
  // Blocks are counted from the first entry that was shown, so that earlier ones leave them as they are.
  const anchor = useRef("");
  const entries = feed?.entries ?? [];
  if (!feed?.places.has(anchor.current)) anchor.current = entries[0]?.id ?? "";
  const origin = feed?.places.get(anchor.current) ?? 0;
  useLayoutEffect(view.keepPlace, [origin, feed]);

  const blocks = [];
  for (let n = Math.floor(-origin / blockEntries); origin + n * blockEntries < entries.length; n++) {
    const [start, end] = [origin + n * blockEntries, origin + (n + 1) * blockEntries];
    blocks.push(
      html`<${Block} key=${n} entries=${entries.slice(Math.max(start, 0), end)} state=${state} keep=${entries.length <= wholeEntries || end >= entries.length} />`,
    );
  }
  const showEarlier = () => {
    view.scroller.current?.focus();
    readAll();
  };

  return html`<div class="transcript">
    <div class="transcript-scroll" ref=${view.scroller} onScroll=${view.onScroll} onClick=${view.onClick} onKeyDown=${view.onKeyDown} tabindex="0" role="region" aria-label="Transcript">
      <div class="transcript-body">
        ${error ? html`<${Failure} error=${error} retry=${reload} />` : !feed && html`<${Loading} />`}
        ${Boolean(feed?.cutAt) && html`<${Button} class="earlier" busy=${feed?.limit === 0 && !error} onClick=${showEarlier}>Show earlier entries<//>`}
        <div>${blocks}</div>
        ${feed && state === "working" && html`<${Arriving} ...${feed.arriving} retrying=${feed.retrying} />`}
        ${feed && entries.length === 0 && state !== "working" && html`<p class="muted">Nothing was recorded.</p>`}
      </div>
    </div>
    ${!view.following && html`<${Button} class="to-tail" icon="down" onClick=${view.follow}>Latest<//>`}
  </div>`;
}

/** Keeps a scrolling view at its end while that grows, until the person scrolls up or opens something. */
function useTail() {
  const scroller = useRef(/** @type {HTMLElement | null} */ (null));
  const [following, setFollowing] = useState(true);
  const last = useRef({ following, top: 0, fromEnd: 0 }).current;

  /** @param {boolean} now */
  function set(now) {
    last.following = now;
    setFollowing(now);
  }
  function onScroll() {
    const { scrollTop = 0, scrollHeight = 0, clientHeight = 0 } = scroller.current ?? {};
    if (scrollHeight - scrollTop - clientHeight < tailPx) set(true);
    else if (scrollTop < last.top) set(false);
    [last.top, last.fromEnd] = [scrollTop, scrollHeight - scrollTop];
  }
  /** @param {number} fromEnd */
  function scroll(fromEnd) {
    const element = scroller.current;
    if (!element) return;
    element.scrollTop = element.scrollHeight - fromEnd;
    last.top = element.scrollTop;
  }
  useLayoutEffect(() => {
    const element = /** @type {HTMLElement} */ (scroller.current);
    const observer = new ResizeObserver(() => (last.following ? scroll(0) : onScroll()));
    for (const each of [element, ...element.children]) observer.observe(each);
    return () => observer.disconnect();
  }, []);

  return {
    scroller,
    following,
    onScroll,
    keepPlace: () => scroll(last.following ? 0 : last.fromEnd),
    /** @param {MouseEvent & {target: Element}} event */
    onClick: (event) => event.target.closest("details:not([open]) > summary, .unfold") && set(false),
    /** The browser would glide there, and be put off by the blocks that it passes. @param {KeyboardEvent} event */
    onKeyDown(event) {
      if (event.defaultPrevented || (event.key !== "Home" && event.key !== "End")) return;
      event.preventDefault();
      set(event.key === "End");
      scroll(event.key === "End" ? 0 : (scroller.current?.scrollHeight ?? 0));
    },
    follow() {
      set(true);
      scroll(0);
      scroller.current?.focus();
    },
  };
}

/**
 * Far from the view it is only its height, unless it is to be kept or a person has used something in it.
 * @param {{entries: Entry[], state: State, keep: boolean}} props
 */
function Block({ entries, state, keep }) {
  const element = useRef(/** @type {HTMLElement | null} */ (null));
  const [{ near, height }, setSight] = useState({ near: keep, height: 0 });
  const [used, setUsed] = useState(false);
  useLayoutEffect(() => {
    const block = /** @type {HTMLElement} */ (element.current);
    const observer = new IntersectionObserver(
      (seen) => setSight({ near: Boolean(seen.at(-1)?.isIntersecting), height: block.offsetHeight }),
      { root: block.closest(".transcript-scroll"), rootMargin: "800px" },
    );
    observer.observe(block);
    return () => observer.disconnect();
  }, []);
  const drawn = keep || near || used;
  const use = () => setUsed(true);
  return useMemo(
    () => html`<div ref=${element} class=${drawn ? undefined : "undrawn"} onFocusIn=${use} onClick=${use}
      style=${{ height: drawn ? "" : `${Math.max(height, entries.length * leastEntryPx)}px` }}>
      ${drawn && entries.map((entry) => html`<${EntryView} key=${entry.id} entry=${entry} state=${state} />`)}
    </div>`,
    [drawn, state, ...Array.from({ length: blockEntries }, (_, i) => entries[i])],
  );
}

/** @param {{text?: string, reasoning?: string, retrying?: string}} props */
function Arriving({ text, reasoning, retrying }) {
  const doing = retrying
    ? `Asking the model again: ${retrying}`
    : text
      ? "Writing"
      : reasoning
        ? "Thinking"
        : "Working";
  return html`
    ${reasoning && html`<${Fold} icon="memory" title="Reasoning" body=${() => html`<${Markdown} text=${reasoning} />`} />`}
    ${text && html`<div class="entry said"><${Markdown} text=${text} /></div>`}
    <p class="doing muted"><${Icon} name="working" /><span>${doing}</span></p>`;
}
