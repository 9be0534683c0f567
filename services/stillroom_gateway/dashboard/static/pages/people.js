// The lists of people and of spaces, and finding one by a part of its id.

import { linkTo, remember } from "../address.js";
import { caller, entryOf, runsTenant } from "../api.js";
import { fill, h } from "../dom.js";
import { when } from "../format.js";
import { action } from "../parts/actions.js";
import { badge, empty, heading } from "../parts/layout.js";
import { loaded } from "../parts/loaded.js";
import { FIRST_PAGE, pager } from "../parts/pager.js";
import { ownerPage } from "./owner.js";
import { welcome } from "./welcome.js";

const PEOPLE = {
  name: "users",
  id: "user_id",
  label: "User id",
  title: ["People", "What is remembered about each user."],
  none: ["people", "Nobody yet", "A person appears with their first message."],
  unknown: "No such person",
  mayList: runsTenant,
};
const SPACES = {
  name: "spaces",
  id: "space",
  label: "Space id",
  title: ["Spaces", "Memory that several users share."],
  none: ["spaces", "No spaces yet", "A space appears when a message, a memory or a document is sent with its name."],
  unknown: "No such space",
  mayList: () => true,
};

function row(entry) {
  const id = entry.space ?? entry.user_id;
  const initial = h("span.avatar", { "aria-hidden": "true" }, [...id][0].toUpperCase());
  const state = entry.erasing ? badge("erase incomplete", "bad") : h("span", "active ", when(entry.updated_at));
  return h("li", h("a.row.inline", { href: linkTo(entry) }, initial, h("bdi.text", id), h("span.facts", state)));
}

function matching(kind, text) {
  const unknown = () => empty("search", kind.unknown, kind.mayList() ? "No id has that in it." : "Give the whole id.");
  const closed = () => empty("people", "Open a person by their id", "Listing everyone needs an admin key.");
  if (!kind.mayList()) return text ? unknown() : closed();
  return pager({
    path: `v1/${kind.name}`,
    params: { contains: text },
    name: kind.name,
    draw: (entries) => h("ul.rows", entries.map(row)),
    nothing: text ? unknown : () => empty(...kind.none),
    live: true,
  });
}

function directory(kind, typed = "") {
  const list = h(".card.flush", matching(kind, typed.trim()));
  const onsubmit = action(async () => {
    const text = box.value.trim();
    const entry = text && (await entryOf({ [kind.id]: text }));
    if (entry) return void (location.hash = linkTo(entry));
    remember({ user: null, space: null, find: text, ...FIRST_PAGE });
    fill(list, matching(kind, text));
  });
  const box = h("input", { type: "search", value: typed, placeholder: kind.label, "aria-label": kind.label });
  return [heading(...kind.title, h("form.tools", { onsubmit }, box, h("button", "Find"))), list];
}

/** An id that nobody has must not get a page, whose Erase would seem to work. */
function pageOrMatches(kind, id, params) {
  const owner = { [kind.id]: id };
  const none = () => (caller.user_id === id && !owner.space ? ownerPage(owner, {}, params) : directory(kind, id));
  const page = loaded(
    () => entryOf(owner),
    (entry) => (entry ? ownerPage(owner, entry, params) : none()),
  );
  page.classList.add("stack");
  return page;
}

export function people(params) {
  const user = params.user ?? caller.user_id;
  return user ? pageOrMatches(PEOPLE, user, params) : [directory(PEOPLE, params.find), welcome()];
}

export const spaces = (params) =>
  params.space ? pageOrMatches(SPACES, params.space, params) : directory(SPACES, params.find);
