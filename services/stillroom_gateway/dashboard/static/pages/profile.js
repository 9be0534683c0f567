// What is known of a person or a space at present, by topic, and what has changed.

import { link, linkTo } from "../address.js";
import { get, path } from "../api.js";
import { h } from "../dom.js";
import { count, topicName, when } from "../format.js";
import { badge, card, empty } from "../parts/layout.js";
import { loaded } from "../parts/loaded.js";
import { memoryText } from "../parts/memory.js";
import { openMemory } from "../parts/sheet.js";
import { hasStaged } from "../parts/staged.js";

const CHANGES = 6;

async function read(owner) {
  const ended = { ...owner, kind: "fact", status: "superseded", order: "newest", limit: CHANGES };
  const [known, { memories }] = await Promise.all([get("v1/profile", owner), get("v1/memories", ended)]);
  const successor = ({ superseded_by: id }) => id && get(path`v1/memories/${id}`, owner);
  const changes = await Promise.all(memories.map(async (old) => [old, await successor(old)]));
  const spaces = owner.space ? [] : (await get("v1/spaces", owner)).spaces;
  const staged = await hasStaged(owner);
  return { ...known, spaces, staged, changes: changes.filter(([, later]) => later) };
}

export function profile(owner) {
  function statement(one) {
    const [id, since] = one.memory_id ? [one.memory_id, one.since] : [one.id, !one.undated && one.valid_from];
    const onclick = () => openMemory(owner, id, page.reload);
    const about = h("span.facts", one.user_id && h("bdi", one.user_id), since && when(since));
    return h("div", h("button.plain", { onclick, "data-key": id }, memoryText(one)), about);
  }

  const revised = (old, later, word) =>
    h("li.revised", statement(old), h("div", badge(word, "warn"), later.map(statement)));

  function topic({ topic: name, lines, more }) {
    const later = new Set(lines.flatMap((line) => line.later.map((one) => one.text)));
    const alone = (line) => !later.has(line.text) && h("li", statement(line));
    const item = (line) => (line.later.length ? revised(line, line.later, "said later") : alone(line));
    const rest = more > 0 && h("p.muted.small", `And ${count(more, "more fact")}, under Memories.`);
    return card(topicName(name), h("ul.lines", lines.map(item)), rest);
  }

  function draw({ fields, topics, people, projects, spaces, staged, changes, degraded }) {
    const named = ({ name, statement: source, value }) => [
      h("dt", name),
      h("dd", source ? statement({ ...source, text: value }) : h("span.muted", "Not known")),
    ];
    const called = ({ name, role }) => (role ? `${name} (${role})` : name);
    const names = (title, list) => list.length > 0 && [h("dt", title), h("dd", list.map(called).join(", "))];
    const spoken = spaces.map(({ space }) => [h("a", { href: linkTo({ space }) }, h("bdi", space)), " "]);
    const review = h("a", { href: link("review", { user: owner.user_id }) }, "Some facts wait for review");
    const glance = [
      fields.map(named),
      names("People", people),
      names("Projects", projects),
      spaces.length > 0 && [h("dt", "Speaks in"), h("dd", spoken)],
      staged && [h("dt", "Staged"), h("dd", review)],
    ].filter((rows) => rows.length);
    const replaced = changes.map(([old, later]) => revised(old, [later], "replaced by"));
    const advice = "They appear once something worth keeping is said. Passages and documents are under Memories.";
    return h(
      ".stack",
      degraded.length > 0 && h("p.refusal", `This may be incomplete: ${degraded.join(", ")} could not be reached.`),
      glance.length > 0 && card("At a glance", h("dl", glance)),
      topics.length ? h(".topics", topics.map(topic)) : h(".card", empty("people", "No facts yet", advice)),
      changes.length > 0 && card("What changed", h("ul.lines", replaced)),
    );
  }

  const page = loaded(() => read(owner), draw, { live: true });
  return page;
}
