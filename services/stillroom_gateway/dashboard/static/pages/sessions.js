// The sessions of a person or a space, and one of them as a conversation.

import { linkTo, replace } from "../address.js";
import { may, remove } from "../api.js";
import { h } from "../dom.js";
import { when } from "../format.js";
import { action, ask, during, toast } from "../parts/actions.js";
import { turn } from "../parts/conversation.js";
import { empty } from "../parts/layout.js";
import { pager } from "../parts/pager.js";

const PAGE = 100;

function listed(owner) {
  const row = ({ session_id, title, updated_at, user_id }) => {
    const facts = h("span.facts", user_id && h("bdi", user_id), title && h("code", session_id), when(updated_at));
    const href = linkTo(owner, { member: user_id, session: session_id });
    return h("li", h("a.row.inline", { href }, h("bdi.text", title || session_id), facts));
  };
  const list = pager({
    path: "v1/sessions",
    params: owner,
    name: "sessions",
    draw: (found) => h("ul.rows", found.map(row)),
    nothing: () => empty("playground", "No sessions", "A session begins with its first message."),
  });
  list.classList.add("card", "flush");
  return list;
}

/** With `message`, it opens on that one and marks it. */
function conversation(owner, { member, session, message, around = message }) {
  const params = { user_id: member, ...owner, session_id: session };
  const erase = action(async () => {
    const text = "Its messages go, and so do the memories that rest on them alone. This cannot be undone.";
    if (!(await ask({ title: "Erase this session?", text, verb: "Erase" }))) return;
    await during("Erasing… It is not done until this goes.", remove("v1/sessions", params));
    toast("Erased.");
    replace(linkTo(owner, { tab: "sessions" }));
  });
  const tools = h(
    ".tools",
    h("a.button", { href: linkTo(owner, { member, from: session }) }, "Its memories"),
    may("write") && params.user_id && h("button.danger", { onclick: erase }, "Erase session"),
  );

  function draw(messages) {
    const turns = messages.map((one) => turn(one, { current: one.id === message }));
    const middle = messages.findIndex((one) => one.id === around);
    requestAnimationFrame(() => turns[middle]?.scrollIntoView({ block: "center" }));
    const earlier = linkTo(owner, { member, session, message, around: messages[0].id });
    return [middle === PAGE / 2 && h("a.more", { href: earlier }, "Earlier messages"), h("ol.turns", turns)];
  }

  const nothing = () => empty("playground", "No messages", "This session is empty, or has been erased.");
  const asked = { ...params, around };
  const list = pager({ path: "v1/messages", params: asked, name: "messages", size: PAGE, draw, nothing });
  const page = h("section.card.session", h("header.heading", h("h2", h("bdi", session)), tools), list);
  return Object.assign(page, { reload: list.reload });
}

export const sessions = (owner, params) => (params.session ? conversation(owner, params) : listed(owner));
