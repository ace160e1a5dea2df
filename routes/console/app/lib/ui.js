// The parts that every page is built of. A style object needs its units: Preact adds no "px".
import { useId, useLayoutEffect, useRef, useState } from "../vendor/hooks.js";
import htm from "../vendor/htm.js";
import { h } from "../vendor/preact.js";
import { words } from "./format.js";
import { icons } from "./icons.js";

export {
  useCallback,
  useEffect,
  useId,
  useLayoutEffect,
  useMemo,
  useRef,
  useState,
} from "../vendor/hooks.js";

/** @typedef {import("./types.js").Children} Children */
/** @typedef {keyof typeof icons} IconName */

export const html = htm.bind(h);

/** Joins the class names that apply. @param {unknown[]} names */
export const classes = (...names) => names.filter(Boolean).join(" ");

/** @param {{name: IconName}} props */
export const Icon = ({ name }) =>
  html`<svg class="icon icon-${name}" viewBox="0 0 16 16" aria-hidden="true"><path d=${icons[name]} /></svg>`;

/**
 * Other props go to the element. A button with only an icon needs a label. One that is busy or off keeps the
 * focus and ignores presses.
 * @param {{kind?: "primary" | "danger" | "ghost", icon?: IconName, label?: string, busy?: boolean, off?: boolean, class?: string, children?: Children, onClick?: (event: MouseEvent) => void}} props
 */
export function Button({ kind, icon, label, busy, off, class: more, children, onClick, ...rest }) {
  const deaf = busy || off;
  return html`<button type="button" class=${classes("button", kind, !children && "square", more)} aria-label=${label} title=${label}
    aria-disabled=${deaf || undefined} onClick=${deaf ? (/** @type {Event} */ event) => event.preventDefault() : onClick} ...${rest}>
    ${(busy || icon) && html`<${Icon} name=${busy ? "working" : icon} />`}${children}
  </button>`;
}

/** The tone and icon of each state, receipt outcome and verdict. @type {Record<string, [string, IconName]>} */
const looks = {
  queued: ["idle", "clock"],
  working: ["info", "working"],
  verifying: ["info", "working"],
  needs_input: ["warn", "waiting"],
  parked: ["warn", "clock"],
  ready: ["info", "merge"],
  merged: ["ok", "merge"],
  changed: ["warn", "alert"],
  paused: ["idle", "paused"],
  blocked: ["warn", "alert"],
  completed: ["ok", "done"],
  failed: ["bad", "failed"],
  skipped: ["idle", "skipped"],
  stopped: ["idle", "stopped"],
  verified: ["ok", "shield"],
  unverified: ["idle", "question"],
  accepted: ["info", "human"],
  rejected: ["bad", "failed"],
  pass: ["ok", "done"],
  fail: ["bad", "failed"],
  uncertain: ["warn", "question"],
};

/** @param {string} state @returns {[string, IconName]} */
const look = (state) => looks[state] ?? ["idle", "pending"];

/** The class that sets --tone to a state's colour. @param {string} state */
export const tone = (state) => `tone-${look(state)[0]}`;

/** A state as its icon alone. @param {{state: string}} props */
export const StateIcon = ({ state }) =>
  html`<span class="state ${tone(state)}" role="img" aria-label=${words(state)} title=${words(state)}><${Icon} name=${look(state)[1]} /></span>`;

/** A state as its icon and its name, or the children in place of the name. @param {{state: string, children?: Children}} props */
export const Badge = ({ state, children }) =>
  html`<span class="badge ${tone(state)}" data-state=${state}><${Icon} name=${look(state)[1]} />${children ?? words(state)}</span>`;

/** @param {{title: string, icon?: IconName, children?: Children}} props */
export const Empty = ({ title, icon, children }) =>
  html`<div class="empty">
    ${icon && html`<span class="empty-icon"><${Icon} name=${icon} /></span>`}
    <h2>${title}</h2>
    <div class="muted">${children}</div>
  </div>`;

/** It fades in late, so that a quick read shows nothing. */
export const Loading = () => html`<div class="loading" role="status" aria-label="Loading"><i /><i /><i /></div>`;

/** @param {{error: Error, retry?: () => void}} props */
export const Failure = ({ error, retry }) =>
  html`<div class="notice tone-bad" role="alert">
    <${Icon} name="alert" />
    <p>${error.message}</p>
    ${retry && html`<${Button} onClick=${() => retry()}>Try again<//>`}
  </div>`;

/** Other props go to the element. @param {{tone: string, icon?: IconName, class?: string, action?: Children, children?: Children}} props */
export const Notice = ({ tone, icon = "alert", class: more, action, children, ...rest }) =>
  html`<div class=${classes("notice long", `tone-${tone}`, more)} ...${rest}><${Icon} name=${icon} /><div>${children}</div>${action}</div>`;

/**
 * Whether a details element is open, and its toggle handler. It follows `open` until a person chooses.
 * @param {boolean} open @returns {[boolean, (event: {currentTarget: HTMLDetailsElement}) => void]}
 */
export function useDisclosure(open) {
  const [chosen, choose] = useState(/** @type {boolean | undefined} */ (undefined));
  const shown = chosen ?? open;
  return [shown, ({ currentTarget }) => currentTarget.open !== shown && choose(currentTarget.open)];
}

/** A modal, open for as long as it is rendered. @param {{title: string, class?: string, onClose: () => void, children?: Children}} props */
export function Dialog({ title, class: more, onClose, children }) {
  const dialog = useRef(/** @type {HTMLDialogElement | null} */ (null));
  const heading = useId();
  useLayoutEffect(() => {
    const opener = /** @type {HTMLElement | null} */ (document.activeElement);
    const element = dialog.current;
    element?.showModal();
    return () => {
      // After Esc the browser has given the focus back already, and a quick key may have moved it on.
      if (!element?.open) return;
      element.close();
      opener?.focus();
    };
  }, []);
  return html`<dialog ref=${dialog} class=${classes("dialog", more)} aria-labelledby=${heading} onClose=${onClose}>
    <h2 id=${heading}>${title}</h2>
    ${children}
    <${Button} kind="ghost" icon="close" label="Close" class="dialog-close" onClick=${onClose} />
  </dialog>`;
}

/** @param {{label: string, tabs: {id: string, label: Children, count?: number}[], selected: string, onSelect: (id: string) => void}} props */
export function Tabs({ label, tabs, selected, onSelect }) {
  /** @param {KeyboardEvent & {currentTarget: HTMLElement}} event */
  function move(event) {
    const at = tabs.findIndex((tab) => tab.id === selected);
    const to = { ArrowLeft: at + tabs.length - 1, ArrowRight: at + 1, Home: 0, End: tabs.length - 1 }[event.key];
    if (to === undefined) return;
    event.preventDefault();
    const tab = /** @type {HTMLElement} */ (event.currentTarget.children[to % tabs.length]);
    tab.focus();
    tab.click();
  }
  return html`<div class="tabs" role="tablist" aria-label=${label} onKeyDown=${move}>
    ${tabs.map(
      (
        tab,
      ) => html`<button key=${tab.id} type="button" role="tab" aria-selected=${tab.id === selected} tabindex=${tab.id === selected ? 0 : -1}
        onClick=${() => onSelect(tab.id)}>${tab.label}${tab.count ? html`<span class="count">${tab.count}</span>` : null}</button>`,
    )}
  </div>`;
}
