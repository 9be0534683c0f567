// What was asked in a chat to be forgotten, with undo.

import { may, path, post } from "../api.js";
import { h } from "../dom.js";
import { clip, when } from "../format.js";
import { action, ask, toast } from "../parts/actions.js";
import { badge, empty } from "../parts/layout.js";
import { pager } from "../parts/pager.js";

const quote = (source) => h("q.text", { dir: "auto" }, clip(source.quote, 400));

export function forgotten(owner) {
  function row({ id, user_id, created_at, request, withheld, everything, undone }) {
    const undo = action(async () => {
      const text = "They asked for this to be forgotten. It will be recalled again.";
      if (!(await ask({ title: "Undo this forgetting?", text, verb: "Undo" }))) return;
      await post(path`v1/forgettings/${id}/undo`, undefined, owner);
      toast("It is remembered again.");
      await list.reload();
    });
    const gone = everything ? "Everything before it" : withheld.length ? withheld.map(quote) : "Nothing was found";
    const state = undone ? badge("undone") : may("write") && h("button", { onclick: undo }, "Undo");
    return h(
      "li.forgetting",
      h("dl", h("dt", "Asked"), h("dd", request.length ? request.map(quote) : "In an erased message")),
      h("dl", h("dt", undone ? "Was withheld" : "Withheld"), h("dd", gone)),
      h(".between", h("span.facts", user_id && h("bdi", user_id), when(created_at)), state),
    );
  }
  const list = pager({
    path: "v1/forgettings",
    params: owner,
    name: "forgettings",
    draw: (found) => h("ul.rows", found.map(row)),
    nothing: () => empty("review", "Nothing was forgotten", "A request in a chat such as “forget that” shows here."),
    live: true,
  });
  list.classList.add("card", "flush");
  return list;
}
