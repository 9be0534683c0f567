// All the memories of a person or a space, narrowed by their words and by filters.

import { linkTo, remember } from "../address.js";
import { fill, h } from "../dom.js";
import { empty, select, values } from "../parts/layout.js";
import { memoryFacts, memoryText } from "../parts/memory.js";
import { FIRST_PAGE, pager } from "../parts/pager.js";
import { openMemory } from "../parts/sheet.js";

const TYPES = "profile preference relationship project goal todo event decision procedure note document".split(" ");
const STATUSES = {
  all: "Any status",
  active: "Active",
  superseded: "Superseded",
  staged: "Staged",
  rejected: "Rejected",
};
const MOST_WORDS = 20;

export function memories(owner, params) {
  const place = h(".card.flush");
  let list, shown;

  const row = (memory) => {
    const onclick = () => openMemory(owner, memory.id, reload);
    return h("li", h("button.row", { onclick, "data-key": memory.id }, memoryText(memory), memoryFacts(memory)));
  };
  const reload = () => list.reload();

  function listed(filters, contains, caption, nothing) {
    const query = { user_id: params.member, ...owner, session_id: params.from, ...filters, contains };
    const draw = (found) => [caption && h("p.caption", caption), h("ul.rows", found.map(row))];
    return (list = pager({ path: "v1/memories", params: query, name: "memories", draw, nothing }));
  }

  /** Those with all the words, or failing that those with any of the longer ones. */
  function found({ q, type, order, ...others }) {
    const usual = TYPES.find((name) => name === type.toLowerCase());
    const filters = { ...others, type: usual ?? type, order: order || "newest" };
    const words = q.match(/[\p{L}\p{N}]{4,}/gu)?.slice(0, MOST_WORDS) ?? [];
    const isNarrowed = q || type || others.kind || others.project || others.agent_id || params.from;
    const none = () =>
      isNarrowed || !["active", "all"].includes(others.status)
        ? empty("search", "No match", "No memory has these words and passes these filters.")
        : empty("people", "Nothing remembered", "Memories appear moments after something worth keeping is said.");
    const some = () => listed(filters, words, "None has all of those words. These have some.", none);
    return listed(filters, q, null, words.length && words[0] !== q ? some : none);
  }

  function show(event) {
    event?.preventDefault();
    const chosen = Object.fromEntries(Object.entries(values(form)).map(([name, value]) => [name, value.trim()]));
    if (shown === JSON.stringify(chosen)) return; // Enter fires both change and submit
    if (shown) remember({ ...chosen, tab: "memories", ...FIRST_PAGE });
    shown = JSON.stringify(chosen);
    fill(place, found(chosen));
  }

  const menu = (name, label, options) => select(name, options, params[name], { "aria-label": label });
  const text = (name, label, more) =>
    h("input", { name, value: params[name], placeholder: label, "aria-label": label, maxlength: 256, ...more });
  const form = h(
    "form.filters",
    { onchange: show, onsubmit: show },
    text("q", "Search memories", { type: "search", oninput: (event) => event.target.value || show() }),
    menu("kind", "Kind", { "": "Any kind", fact: "Facts", episode: "Episodes" }),
    menu("status", "Status", STATUSES),
    menu("order", "Order", { "": "Newest", oldest: "Oldest" }),
    text("type", "Type", { list: "types" }),
    text("project", "Project"),
    text("agent_id", "Agent"),
    h("datalist", { id: "types", hidden: true }, TYPES.map((type) => h("option", type))),
    h("button", { hidden: true }),
  );
  show();
  const everything = h("a", { href: linkTo(owner, { tab: "memories" }) }, "Show all");
  const origin = params.from && h("p.muted", "From the session ", h("b", h("bdi", params.from)), ". ", everything);
  return Object.assign(h(".stack", form, origin, place), { reload });
}
