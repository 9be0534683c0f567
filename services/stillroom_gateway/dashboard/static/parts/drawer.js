// One memory in full: how it changed, where it was said, and editing or deleting it.

import { get, may, patch, path, remove } from "../api.js";
import { fill, h } from "../dom.js";
import { clip, day, moment } from "../format.js";
import { action, ask, openDialog, toast } from "./actions.js";
import { quoted } from "./conversation.js";
import { icon } from "./icons.js";
import { badge, field, loaded, values } from "./layout.js";
import { memoryFacts, memoryText } from "./memory.js";

function timeline(history, memory) {
  const state = (revision) => {
    const span = revision.valid_to
      ? `${day(revision.valid_from)} – ${day(revision.valid_to)}`
      : `Since ${day(revision.valid_from)}`;
    const current = revision.status === "active" && !revision.valid_to;
    const shown = revision.id === memory.id && revision.text === memory.text;
    return h(
      current ? "li.current" : "li",
      { "aria-current": shown && "true" },
      h("span.text", { dir: "auto" }, clip(revision.text, 400)),
      h(
        "span.facts",
        span,
        current ? badge("current", "good") : revision.status !== "active" && badge(revision.status),
      ),
    );
  };
  return h("section", h("h3", "How it changed"), h("ol.timeline", history.toReversed().map(state)));
}

function sources(user, memory) {
  const [first, ...others] = memory.sources.toReversed();
  const folded = (source) => {
    const place = h("div");
    const ontoggle = () => place.firstChild || fill(place, quoted(user, source));
    return h("details", { ontoggle }, h("summary", "Also said in ", h("bdi", source.session_id)), place);
  };
  const written = h("p.muted", "Written directly, so there is no conversation behind it.");
  return h(
    "section",
    h("h3", "Where it was said"),
    first ? quoted(user, first) : written,
    others.slice(0, 50).map(folded),
  );
}

function details(memory) {
  const rows = {
    About: memory.kind === "fact" && memory.subject,
    Importance: memory.importance.toFixed(2),
    "Valid from": !memory.undated && moment(memory.valid_from),
    "Valid to": memory.valid_to && moment(memory.valid_to),
    "Event date": memory.event_date,
    Context: memory.context,
    Reaction: memory.reaction,
    Names: memory.entities.map((entity) => entity.name).join(", "),
    Agent: memory.agent_id,
    Key: memory.key,
    Metadata: Object.keys(memory.metadata).length && h("code", JSON.stringify(memory.metadata)),
    Id: h("code", memory.id),
  };
  const row = ([name, value]) => Boolean(value) && [h("dt", name), h("dd", value)];
  return h("section", h("h3", "Details"), h("dl", Object.entries(rows).map(row)));
}

/** `changed` is called after an edit or a delete. */
export function openMemory(user, id, changed) {
  const address = () => path`v1/memories/${id}`;

  function editor(memory) {
    const onsubmit = action(async () => {
      const { text, type, importance } = values(form);
      const edits = Object.entries({ text, type, importance: Number(importance) });
      const differing = edits.filter(([name, value]) => value !== memory[name]);
      if (differing.length) ({ id } = await patch(address(), { user_id: user, ...Object.fromEntries(differing) }));
      toast("Saved.");
      await Promise.all([body.reload(), changed()]);
      close.focus();
    });
    const share = { name: "importance", type: "number", min: 0, max: 1, step: "any", required: true };
    const form = h(
      "form.stack",
      { onsubmit },
      field("Text", h("textarea", { name: "text", rows: 5, required: true, dir: "auto" }, memory.text)),
      h(
        ".fields",
        field("Type", h("input", { name: "type", value: memory.type, required: true })),
        field("Importance", h("input", { ...share, value: memory.importance })),
      ),
      h(".tools", h("button.solid", "Save"), h("button", { type: "button", onclick: () => body.reload() }, "Cancel")),
    );
    fill(body, form);
    form.elements.text.focus();
  }

  async function discard(memory) {
    const also = h("input", { type: "checkbox", checked: true });
    const quotes = memory.kind === "fact" && memory.sources.length > 0;
    const extra = quotes && h("label.check", also, "Also delete the episodes that say it");
    const text =
      "It goes for good, and any fact that it replaced is current again. Its messages stay in their sessions.";
    if (!(await ask({ title: "Delete this memory?", text, verb: "Delete", extra }))) return;
    await remove(address(), { user_id: user, episodes: also.checked });
    dialog.close();
    toast("Deleted.");
    await changed();
  }

  const body = loaded(async () => {
    const memory = await get(address(), { user_id: user });
    const edit = memory.kind === "fact" && h("button", { onclick: () => editor(memory) }, "Edit");
    const drop = h("button.danger", { onclick: action(() => discard(memory)) }, "Delete");
    return [
      h("section.lead", memoryText(memory, 20000), memoryFacts(memory), may("write") && h(".tools", edit, drop)),
      memory.history?.length > 1 && timeline(memory.history, memory),
      sources(user, memory),
      details(memory),
    ];
  });
  const close = h("button.quiet", { "aria-label": "Close", onclick: () => dialog.close() }, icon("close"));
  const dialog = h(
    "dialog.drawer",
    { "aria-label": "Memory", closedby: "any" },
    h("header", h("h2", "Memory"), close),
    body,
  );
  openDialog(dialog);
}
