// The frame: who is calling, which page is shown, and the theme.

import { address, link } from "./address.js";
import { caller, forgetKey, get, hasKey } from "./api.js";
import { fill, h, isShortcut } from "./dom.js";
import { sentence } from "./format.js";
import { keyForm } from "./pages/key.js";
import { learning } from "./pages/learning.js";
import { overview } from "./pages/overview.js";
import { people, spaces } from "./pages/people.js";
import { playground } from "./pages/playground.js";
import { policy } from "./pages/policy.js";
import { review } from "./pages/review.js";
import { health } from "./parts/health.js";
import { icon } from "./parts/icons.js";
import { failure } from "./parts/layout.js";

const PAGES = { overview, people, review, playground, learning, spaces, policy };
const THEMES = ["auto", "light", "dark"];
const THEME = "stillroom-theme";
const [main, nav, account, header] = ["main", "nav", ".account", ".health"].map((name) => document.querySelector(name));

let leaving = new AbortController();

function leave() {
  leaving.abort();
  leaving = new AbortController();
  for (const dialog of document.querySelectorAll("dialog")) dialog.remove();
}

function show() {
  if (!caller.scope) return;
  leave();
  const { page: asked, params } = address();
  const name = Object.hasOwn(PAGES, asked) ? asked : caller.operator ? "overview" : "people";
  if (name !== asked) history.replaceState(null, "", link(name));
  const tab = (page) => {
    const attributes = { href: link(page), "aria-current": page === name && "page", "aria-label": sentence(page) };
    return h("a", attributes, icon(page), h("span", sentence(page)));
  };
  document.title = `${sentence(name)} · Stillroom`;
  fill(nav, Object.keys(PAGES).map(tab));
  fill(main, PAGES[name](params, leaving.signal));
  scrollTo(0, 0);
  main.focus({ preventScroll: true });
}

function themeButton() {
  const button = h("button.quiet");
  const apply = (theme) => {
    document.documentElement.dataset.theme = theme;
    button.ariaLabel = `Theme: ${theme}`;
    fill(button, icon("theme"), h("span", button.ariaLabel));
  };
  button.onclick = () => {
    const next = THEMES[(THEMES.indexOf(document.documentElement.dataset.theme) + 1) % THEMES.length];
    localStorage.setItem(THEME, next);
    apply(next);
  };
  apply(localStorage.getItem(THEME) ?? "auto");
  return button;
}

function signOut() {
  forgetKey();
  start();
}

async function start() {
  leave();
  caller.scope = null;
  fill(nav);
  fill(header);
  fill(account, themeButton());
  let access;
  try {
    access = await get("dashboard/access");
  } catch (error) {
    return fill(main, failure(error, start));
  }
  document.body.classList.toggle("locked", !access.caller);
  if (!access.caller) {
    fill(main, keyForm(hasKey(), start));
    forgetKey();
    return main.querySelector("input").focus();
  }
  Object.assign(caller, access.caller);
  if (hasKey()) {
    account.prepend(h("p", { dir: "auto" }, `${caller.user_id ?? caller.tenant} · ${caller.scope} key`));
    account.append(
      h("button.quiet", { onclick: signOut, "aria-label": "Sign out" }, icon("key"), h("span", "Sign out")),
    );
  }
  fill(header, health());
  show();
}

addEventListener("hashchange", show);
addEventListener("keyrefused", () => caller.scope && start());
addEventListener("keydown", (event) => {
  if (!isShortcut(event)) return;
  const search = main.querySelector("[type=search]");
  if (event.key === "/" && search) {
    event.preventDefault();
    search.focus();
  } else if (/^[1-9]$/.test(event.key)) nav.children[event.key - 1]?.click();
});
start();
