// Buttons that change something: one call at a time, a question before any loss, and a word on how it went.

import { h } from "../dom.js";
import { prose } from "../format.js";
import { field } from "./layout.js";

export function toast(text, tone = "plain") {
  const tray = document.querySelector(".toasts");
  const note = h(`p.${tone}`, prose(text));
  tray.replaceChildren(note);
  // Shown anew, it lies above a dialog that has opened since.
  tray.hidePopover();
  tray.showPopover();
  setTimeout(() => note.remove(), tone === "bad" ? 10000 : 4000);
}

/** An event handler that ignores a second press while the first runs, and reports a failure. */
export function action(work) {
  let busy = false;
  return async (event) => {
    event.preventDefault();
    if (busy) return;
    const source = event.currentTarget;
    busy = true;
    source.ariaBusy = "true";
    try {
      await work(event);
    } catch (error) {
      toast(error.message, "bad");
    } finally {
      busy = false;
      source.ariaBusy = null;
    }
  };
}

export function openDialog(dialog) {
  dialog.addEventListener("close", () => dialog.remove());
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

/** Resolves to whether the person went ahead. With `typed`, they must first type that word. */
export function ask({ title, text, verb, typed, extra }) {
  const go = h("button.danger.solid", { disabled: Boolean(typed) }, verb);
  const oninput = (event) => (go.disabled = event.target.value.trim().toLowerCase() !== typed);
  const proof = typed && field(`Type “${typed}” to confirm`, h("input", { oninput, autocomplete: "off" }));
  const cancel = h("button", { type: "button", onclick: () => dialog.close() }, "Cancel");
  const onsubmit = (event) => {
    event.preventDefault();
    dialog.close("yes");
  };
  const form = h("form.stack", { onsubmit }, h("h2", title), h("p", text), extra, proof, h(".tools", cancel, go));
  const dialog = openDialog(h("dialog.question", { "aria-label": title }, form));
  return new Promise((resolve) => dialog.addEventListener("close", () => resolve(dialog.returnValue === "yes")));
}
