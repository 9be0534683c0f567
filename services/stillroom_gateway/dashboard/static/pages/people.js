// People: everyone who has sessions or memories.

import { caller, runsTenant } from "../api.js";
import { h, link } from "../dom.js";
import { when } from "../format.js";
import { empty, heading, values } from "../parts/layout.js";
import { pager } from "../parts/pager.js";
import { person } from "./person.js";

const FIRST_STEP = 'stillroom add --user ana "I prefer React for dashboards."';

function row({ user_id, updated_at }) {
  const initial = h("span.avatar", { "aria-hidden": "true" }, [...user_id][0].toUpperCase());
  const active = h("span.facts", "active ", when(updated_at));
  return h(
    "li",
    h("a.row.inline", { href: link("people", { user: user_id }) }, initial, h("bdi.text", user_id), active),
  );
}

export function people(params) {
  const user = params.user ?? caller.user_id;
  if (user) return person(user, params);
  const onsubmit = (event) => {
    event.preventDefault();
    location.hash = link("people", values(event.target));
  };
  const input = h("input", {
    type: "search",
    name: "user",
    required: true,
    placeholder: "User id",
    "aria-label": "User id",
  });
  const list = runsTenant()
    ? pager({
        path: "v1/users",
        name: "users",
        draw: (users) => h("ul.rows", users.map(row)),
        nothing: empty("people", "Nobody yet", "A person appears with their first message. Send one:", FIRST_STEP),
      })
    : empty("people", "Open a person by their id", "Listing everyone needs an admin key.");
  const lookUp = h("form.tools", { onsubmit }, input, h("button", "Open"));
  return [heading("People", "What is remembered about each user.", lookUp), h(".card.flush", list)];
}
