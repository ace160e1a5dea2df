// The part of find.go that runs in the page.
const finder = (() => {
  const implied = {
    button: "button, summary, input[type=button], input[type=submit], input[type=file]",
    checkbox: "input[type=checkbox]",
    combobox: "select",
    dialog: "dialog",
    heading: "h1, h2, h3, h4, h5, h6",
    link: "a[href]",
    list: "ul, ol",
    listitem: "li",
    main: "main",
    navigation: "nav",
    article: "article",
    group: "fieldset, details",
    radio: "input[type=radio]",
    region: "section[aria-label], section[aria-labelledby]",
    complementary: "aside",
    row: "tr",
    table: "table",
    textbox: "textarea, input:not([type]), input[type=text], input[type=search]",
  };
  const tidy = (text) => (text ?? "").replace(/\s+/g, " ").trim();
  const shown = (element) => element.innerText ?? element.textContent;
  const label = (element) =>
    element.getAttribute("aria-labelledby")?.split(" ").map((id) => document.getElementById(id)?.textContent).join(" ") ||
    element.getAttribute("aria-label") ||
    [...(element.labels ?? [])].map((each) => each.textContent).join(" ") ||
    element.getAttribute("placeholder");

  function all({ by, kind, text, within }) {
    const [selector, name] = {
      text: ["*", (element) => element.textContent],
      label: ["[aria-label], [aria-labelledby], input, textarea, select", label],
      role: [`[role="${kind}"], :is(${implied[kind] ?? ""}):not([role])`, (element) => label(element) || shown(element) || element.title],
      css: [kind, (element) => element.textContent],
    }[by];
    const wanted = tidy(text);
    const fits = (element) => tidy(name(element)).includes(wanted);
    const exact = (element) => wanted !== "" && tidy(name(element)) === wanted;
    const roots = within ? all(within) : [document.body ?? document];
    return [...new Set(roots.flatMap((root) => [...root.querySelectorAll(selector)]))]
      .filter((element) => fits(element) && element.checkVisibility({ visibilityProperty: true }))
      .filter((element) => by !== "text" || ![...element.children].some(fits))
      .sort((a, b) => exact(b) - exact(a));
  }

  const usable = (target) => all(target).find((element) => !element.closest(":disabled, [aria-disabled=true], [inert]"));

  // Some changes, such as a field's value or the focus, show in no mutation.
  const events = ["input", "change", "focusin", "hashchange", "resize", "scroll", "load", "transitionend", "animationend"];

  async function until(condition) {
    let wake;
    const changed = () => wake();
    const observer = new MutationObserver(changed);
    observer.observe(document, { subtree: true, childList: true, attributes: true, characterData: true });
    for (const event of events) addEventListener(event, changed, true);
    try {
      for (;;) {
        const change = new Promise((resolve) => (wake = resolve));
        const value = await condition();
        if (value) return value;
        await change;
      }
    } finally {
      observer.disconnect();
      for (const event of events) removeEventListener(event, changed, true);
    }
  }

  function read(target) {
    const [element] = all(target);
    return element && [element.matches("input, textarea, select") ? element.value : shown(element)];
  }

  // aim returns the middle of a target once it has stayed there, on top, for a frame.
  async function aim(target) {
    for (let element, before; (element = usable(target)); await new Promise(requestAnimationFrame)) {
      const box = element.getClientRects()[0] ?? element.getBoundingClientRect();
      const point = [box.x + box.width / 2, box.y + box.height / 2];
      const top = document.elementFromPoint(...point);
      if (!element.contains(top) && top?.closest("label")?.control !== element) {
        element.scrollIntoView({ block: "center", inline: "center", behavior: "instant" });
      } else if (String(point) === before) {
        guardClick(target);
        return point;
      }
      before = String(point);
    }
  }

  // The page can change between the aim and the click. One that would miss is swallowed, to be made again.
  function guardClick(target) {
    removeEventListener("click", window.unlandedClick, true);
    window.unlandedClick = (event) => {
      const element = usable(target);
      if (element && (element.contains(event.target) || event.target.closest("label")?.control === element)) {
        removeEventListener("click", window.unlandedClick, true);
        delete window.unlandedClick;
      } else {
        event.preventDefault();
        event.stopImmediatePropagation();
      }
    };
    addEventListener("click", window.unlandedClick, true);
  }

  function prepare(target, text) {
    const field = usable(target);
    if (!field) return;
    field.focus();
    if (!field.matches("select")) {
      field.select();
      return "selected";
    }
    const option = [...field.options].find((each) => tidy(each.text).includes(text));
    if (!option) return;
    option.selected = true;
    for (const type of ["input", "change"]) field.dispatchEvent(new Event(type, { bubbles: true }));
    return "picked";
  }

  return { all, until, read, aim, prepare };
})();
