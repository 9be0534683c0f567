// A person's sessions, and one of them as a conversation.

import { may, remove } from "../api.js";
import { h, link } from "../dom.js";
import { when } from "../format.js";
import { action, ask, toast } from "../parts/actions.js";
import { turn } from "../parts/conversation.js";
import { empty } from "../parts/layout.js";
import { pager } from "../parts/pager.js";

export function sessions(user) {
  const row = ({ session_id, title, updated_at }) => {
    const facts = h("span.facts", title && h("code", session_id), when(updated_at));
    const href = link("people", { user, session: session_id });
    return h("li", h("a.row.inline", { href }, h("bdi.text", title || session_id), facts));
  };
  const list = pager({
    path: "v1/sessions",
    params: { user_id: user },
    name: "sessions",
    draw: (found) => h("ul.rows", found.map(row)),
    nothing: empty("playground", "No sessions", "A session begins with its first message."),
  });
  return h(".card.flush", list);
}

export function session(user, id) {
  const params = { user_id: user, session_id: id };
  const erase = action(async () => {
    const text = "Its messages go, and so do the memories that rest on them alone. This cannot be undone.";
    if (!(await ask({ title: "Erase this session?", text, verb: "Erase" }))) return;
    await remove("v1/sessions", params);
    toast("Erased.");
    location.hash = link("people", { user, tab: "sessions" });
  });
  const tools = h(
    ".tools",
    h("a.button", { href: link("people", { user, from: id }) }, "Its memories"),
    may("write") && h("button.danger", { onclick: erase }, "Erase session"),
  );
  const list = pager({
    path: "v1/messages",
    params,
    name: "messages",
    size: 100,
    draw: (messages) =>
      h(
        "ol.turns",
        messages.map((message) => turn(message)),
      ),
    nothing: empty("playground", "No messages", "This session is empty, or has been erased."),
  });
  return h("section.card.session", h("header.heading", h("h2", h("bdi", id)), tools), list);
}
