// Shown in place of every page while the gateway wants a key.

import { setKey } from "../api.js";
import { h } from "../dom.js";
import { prose } from "../format.js";
import { field } from "../parts/layout.js";

export function keyForm(refused, entered) {
  const input = h("input", { type: "password", required: true, autocomplete: "off" });
  const refusal = h("p.refusal", { role: "alert" }, refused && "That key is unknown or revoked.");
  const onsubmit = (event) => {
    event.preventDefault();
    // Copying from a chat or a document often brings invisible characters along. A header carries only ASCII.
    const key = input.value.replaceAll(/\p{Cf}/gu, "").trim();
    if (/^[ -~]+$/.test(key)) {
      setKey(key);
      entered();
    } else refusal.textContent = "That holds a character which no key has, such as “…”. Copy the whole key again.";
  };
  return h(
    "form.card.stack.key",
    { onsubmit },
    h("h1", "Enter your key"),
    h("p.muted", prose("This gateway needs one. Use `STILLROOM_ADMIN_KEY`, or a key from `stillroom keys create`.")),
    field("Key", input),
    refusal,
    h("button.solid", "Continue"),
    h("p.muted.small", "It is kept in this tab only, until you close it."),
  );
}
