// The form in which a memory is written or edited.

import { h } from "../dom.js";
import { action } from "./actions.js";
import { field, input, values } from "./layout.js";

/** `save` is given the fields that differ from the memory's. `differences()` on the result gives them too. */
export function memoryForm(memory, save, cancel) {
  function differences() {
    const { text, type, importance } = values(form);
    const given = {
      text: text === memory.text.replaceAll(/\r\n?/g, "\n") ? memory.text : text.trim(),
      type: type.trim() === memory.type ? memory.type : type.trim().toLowerCase().replaceAll(/\s+/g, " "),
      importance: Number(importance),
    };
    return Object.fromEntries(Object.entries(given).filter(([name, value]) => value !== memory[name]));
  }

  const onsubmit = action(async () => {
    const blank = ["text", "type"].find((name) => !form.elements[name].value.trim());
    refusal.textContent = blank ? `The ${blank} is empty. Write one, or cancel.` : "";
    if (blank) form.elements[blank].focus();
    else await save(differences());
  });
  const refusal = h("p.refusal", { role: "alert" });
  const share = { type: "number", min: 0, max: 1, step: "any", required: true };
  const form = h(
    "form.stack",
    { onsubmit },
    field("Text", h("textarea", { name: "text", rows: 5, dir: "auto" }, memory.text)),
    h(".fields", input("Type", "type", memory.type), input("Importance", "importance", memory.importance, share)),
    refusal,
    h(".tools", h("button.solid", "Save"), h("button", { type: "button", onclick: cancel }, "Cancel")),
  );
  return Object.assign(form, { differences });
}
