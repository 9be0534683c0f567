// Buttons that change something: one call at a time, a question before any loss, and a word on how it went.

import { h } from "../dom.js";
import { prose } from "../format.js";
import { field } from "./layout.js";

function announce(note) {
  const tray = document.querySelector(".toasts");
  for (const other of tray.querySelectorAll(".plain")) other.remove();
  tray.append(note);
  // Shown anew, it lies above a dialog that has opened since.
  tray.hidePopover();
  tray.showPopover();
}

/** A passing word on what was done, with a button if `undo` can take it back. */
export function toast(text, undo) {
  const onclick = action(() => undo().then(() => note.remove()));
  const note = h("p.plain", h("span", text), undo && h("button.link", { onclick }, "Undo"));
  announce(note);
  setTimeout(() => note.remove(), undo ? 12000 : 4000);
}

/** Says what is being done until the promise settles. */
export function during(text, promise) {
  const note = h("p", { role: "status" }, text);
  announce(note);
  return promise.finally(() => note.remove());
}

/** A failure stays until it is dismissed. In an open dialog it shows there, since nothing outside can be pressed. */
export function complain(...words) {
  const dismiss = h("button.link", { type: "button", onclick: () => note.remove() }, "Dismiss");
  const note = h("p.bad", { role: "alert" }, h("span", words), dismiss);
  for (const other of document.querySelectorAll("p.bad")) if (other.textContent === note.textContent) other.remove();
  const top = document.querySelector("dialog[open] > header");
  if (top) top.after(note);
  else announce(note);
  return note;
}

/**
 * An event handler that reports a failure, and ignores a second press while the first runs.
 * It also ignores the second half of a double click, which may land on what has taken the first one's place.
 */
export function action(work) {
  let [busy, complaint] = [false, null];
  return async (event) => {
    event.preventDefault();
    if (busy || event.detail > 1) return;
    const source = event.currentTarget;
    busy = true;
    source.ariaBusy = "true";
    try {
      complaint?.remove(); // its own last failure, which this try settles
      await work(event);
    } catch (error) {
      complaint = complain(prose(error.message));
    } finally {
      busy = false;
      source.ariaBusy = null;
      // The button may have gone, or been disabled.
      if (document.activeElement === document.body || document.activeElement?.disabled)
        (document.querySelector("dialog[open]") ?? document.querySelector("main")).focus({ preventScroll: true });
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
  // The dialog may open under the pointer in the middle of a double click.
  const onclick = (event) => event.detail > 1 && event.target === go && event.preventDefault();
  const parts = [h("h2", title), h("p", text), extra, proof, h(".tools", cancel, go)];
  const form = h("form.stack", { onsubmit, onclick }, parts);
  const dialog = openDialog(h("dialog.question", { "aria-label": title }, form));
  return new Promise((resolve) => dialog.addEventListener("close", () => resolve(dialog.returnValue === "yes")));
}
