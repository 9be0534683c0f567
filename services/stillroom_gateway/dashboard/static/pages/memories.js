// A person's memories: paged with filters, or searched.

import { post } from "../api.js";
import { fill, h, link, remember } from "../dom.js";
import { sentence } from "../format.js";
import { openMemory } from "../parts/drawer.js";
import { empty, loaded, select, values } from "../parts/layout.js";
import { memoryFacts, memoryText } from "../parts/memory.js";
import { pager } from "../parts/pager.js";

const TYPES = [
  "profile",
  "preference",
  "relationship",
  "project",
  "goal",
  "todo",
  "event",
  "decision",
  "procedure",
  "note",
];
const STATUSES = { "": "Active", superseded: "Superseded", staged: "Staged", rejected: "Rejected", all: "Any status" };
const MATCHES = 30;

export function memories(user, params) {
  const place = h(".card.flush");
  let list;

  const row = (memory) => {
    const onclick = () => openMemory(user, memory.id, () => list.reload());
    return h("li", h("button.row", { onclick }, memoryText(memory), memoryFacts(memory)));
  };
  const rows = (found) => h("ul.rows", found.map(row));

  function searched({ q, kind, type, project, agent_id }) {
    const filters = {
      kind: kind || null,
      types: type ? [type] : null,
      project: project || null,
      agent_id: agent_id || null,
    };
    return loaded(async () => {
      const found = await post("v1/search", { user_id: user, query: q, limit: MATCHES, ...filters });
      if (!found.memories.length)
        return empty("search", "No match", "Search covers active memories. Try fewer filters.");
      const partial =
        found.degraded.length > 0 && ` Some may be missing: ${found.degraded.join(", ")} could not be reached.`;
      return [h("p.caption", "Active memories, best match first.", partial), rows(found.memories)];
    });
  }

  function listed({ q, order, ...filters }) {
    const nothing = [...Object.values(filters), params.from].some(Boolean)
      ? empty("search", "No match", "No memory passes these filters.")
      : empty(
          "people",
          "Nothing remembered",
          "Memories appear moments after this person says something worth keeping.",
        );
    const query = { user_id: user, session_id: params.from, order: order || "newest", ...filters };
    return pager({ path: "v1/memories", params: query, name: "memories", draw: rows, nothing });
  }

  let shown;
  function show() {
    const searching = Boolean(form.elements.q.value.trim());
    form.elements.status.disabled = form.elements.order.disabled = searching;
    const chosen = values(form);
    if (shown === JSON.stringify(chosen)) return; // Enter fires both change and submit
    shown = JSON.stringify(chosen);
    remember("people", { user, from: params.from, ...chosen });
    fill(place, (list = searching ? searched(chosen) : listed(chosen)));
  }

  const menu = (name, label, options) => select(name, options, params[name], { "aria-label": label });
  const text = (name, label, more) =>
    h("input", { name, value: params[name], placeholder: label, "aria-label": label, ...more });
  const oninput = (event) => event.target.value || show();
  const onsubmit = (event) => {
    event.preventDefault();
    show();
  };
  const form = h(
    "form.filters",
    { onchange: show, onsubmit },
    !params.from
      ? text("q", "Search memories", { type: "search", oninput })
      : h("input", { name: "q", type: "hidden" }),
    menu("kind", "Kind", { "": "Any kind", fact: "Facts", episode: "Episodes" }),
    menu("type", "Type", { "": "Any type", ...Object.fromEntries(TYPES.map((type) => [type, sentence(type)])) }),
    menu("status", "Status", STATUSES),
    menu("order", "Order", { "": "Newest", oldest: "Oldest" }),
    text("project", "Project"),
    text("agent_id", "Agent"),
    h("button", { hidden: true }),
  );
  show();
  const everything = h("a", { href: link("people", { user }) }, "Show all");
  return [
    form,
    params.from && h("p.muted", "From the session ", h("b", h("bdi", params.from)), ". ", everything),
    place,
  ];
}
