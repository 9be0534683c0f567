// A panel at the side, which asks before it drops an edit.

import { h } from "../dom.js";
import { ask, openDialog } from "./actions.js";
import { icon } from "./icons.js";

export function openDrawer(title, body) {
  async function leave() {
    const edited = Object.keys(dialog.querySelector("form")?.differences() ?? {}).length > 0;
    const question = { title: "Discard your changes?", text: "They have not been saved.", verb: "Discard" };
    if (!edited || (await ask(question))) dialog.close();
  }

  function onmousedown(event) {
    if (event.target !== dialog || event.detail > 1 || event.clientX >= dialog.getBoundingClientRect().left) return;
    event.preventDefault();
    leave();
  }

  function onkeydown(event) {
    if (event.key !== "Escape") return;
    event.preventDefault();
    leave();
  }

  const close = h("button.quiet", { "aria-label": "Close", onclick: leave }, icon("close"));
  const attributes = { "aria-label": title, tabindex: -1, onmousedown, onkeydown };
  const dialog = h("dialog.drawer", attributes, h("header", h("h2", title), close), body);
  return openDialog(dialog);
}
