// Shown in place of every page while the gateway wants a key.

import { setKey } from "../api.js";
import { h } from "../dom.js";
import { prose } from "../format.js";
import { field } from "../parts/layout.js";

export function keyForm(refused, entered) {
  // A header can carry nothing but visible ASCII.
  const input = h("input", { type: "password", required: true, autocomplete: "off", pattern: "\\s*[ -~]+\\s*" });
  const onsubmit = (event) => {
    event.preventDefault();
    setKey(input.value.trim());
    entered();
  };
  return h(
    "form.card.stack.key",
    { onsubmit },
    h("h1", "Enter your key"),
    h("p.muted", prose("This gateway needs one. Use `STILLROOM_ADMIN_KEY`, or a key from `stillroom keys create`.")),
    field("Key", input),
    refused && h("p.refusal", { role: "alert" }, "That key is unknown or revoked."),
    h("button.solid", "Continue"),
    h("p.muted.small", "It is kept in this tab only, until you close it."),
  );
}
