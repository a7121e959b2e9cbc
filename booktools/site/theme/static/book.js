// What the site's other scripts share. They are classic scripts, since a page that was opened
// as a file may load no module.
"use strict";

window.DOCUMENTATION_OPTIONS = {}; // Sphinx's, which its copy button expects

window.book = {
  root: new URL("..", document.currentScript.src),
  page: document.documentElement.dataset.page,
  all: (selector, within = document) => [...within.querySelectorAll(selector)],

  // Strings among the children stay text.
  element(tag, properties, ...children) {
    const element = Object.assign(document.createElement(tag), properties);
    element.append(...children);
    return element;
  },

  notebookEdits: [], // Each puts some of the reader's work into the cells of the page's notebook.

  // Published anew, a page must not get the files of the last edition from the browser's cache.
  address: (path) => `${book.root}_static/${path}?v=${document.documentElement.dataset.edition}`,

  loading: {},
  script(path) {
    book.loading[path] ??= new Promise((resolve, reject) => {
      const script = book.element("script", { src: book.address(path) });
      script.onload = () => resolve(script.value);
      script.onerror = () => {
        delete book.loading[path];
        reject(new Error("Part of the site did not arrive. Check your connection, and try again."));
      };
      document.head.append(script);
    });
    return book.loading[path];
  },
  data: (name) => book.script(`data/${name}.js`),
};

// Each entry is JSON, under `icl-book/1 <the site's path> <key>`, so that two editions on one host
// keep apart. The 1 is the format's version.
book.storage = (() => {
  const prefix = `icl-book/1 ${book.root.pathname} `;
  // A browser may refuse storage. The page then works on, and forgets.
  const attempt = (action) => {
    try {
      return action();
    } catch {
      return undefined;
    }
  };
  const text = (key) => attempt(() => localStorage.getItem(prefix + key));
  const watchers = []; // each with its entry as this tab last knew it
  let hasAsked = false;
  function change(key, action) {
    attempt(action);
    for (const watcher of watchers) if (watcher.key === key) watcher.known = text(key);
    // Unless it is asked, a browser may clear a site that has not been visited lately.
    if (!hasAsked && /^(answer|code) /.test(key)) hasAsked = navigator.storage?.persist?.();
  }
  // A tab that was asleep catches up when it wakes.
  for (const event of ["storage", "pageshow", "focus"]) {
    addEventListener(event, () => {
      for (const watcher of watchers.filter(({ key, known }) => known !== text(key))) {
        watcher.known = text(watcher.key);
        watcher.follow();
      }
    });
  }
  return {
    get: (key) => attempt(() => JSON.parse(text(key))) ?? null,
    set: (key, value) => change(key, () => book.storage.merge(key, value)),
    // The same, for a change that this tab's watchers have yet to hear of.
    merge: (key, value) => attempt(() => localStorage.setItem(prefix + key, JSON.stringify(value))),
    remove: (key) => change(key, () => localStorage.removeItem(prefix + key)),
    keys: () =>
      (attempt(() => Object.keys(localStorage)) ?? [])
        .filter((name) => name.startsWith(prefix))
        .map((name) => name.slice(prefix.length)),
    // Calls `follow` whenever another tab has changed the entry.
    watch: (key, follow) => watchers.push({ key, follow, known: text(key) }),
  };
})();

// A page that was opened as a file cannot ask for its fonts early, so it waits for them.
if (location.protocol === "file:") for (const face of document.fonts) face.display = "block";
document.documentElement.classList.toggle("no-popovers", !HTMLElement.prototype.togglePopover);

// The theme is the system's, unless the reader has chosen the other one.
(() => {
  const system = matchMedia("(prefers-color-scheme: dark)");
  const systemTheme = () => (system.matches ? "dark" : "light");
  const follow = () => {
    document.documentElement.dataset.theme = book.storage.get("theme") ?? systemTheme();
  };
  book.switchTheme = () => {
    const theme = document.documentElement.dataset.theme === "dark" ? "light" : "dark";
    book.storage.set("theme", theme === systemTheme() ? null : theme);
    document.documentElement.dataset.theme = theme;
  };
  system.addEventListener("change", follow);
  addEventListener("pageshow", follow);
  follow();
})();
