// One memory in full: how it changed, where it was said, and editing or deleting it.

import { address, remember } from "../address.js";
import { caller, get, may, patch, path, remove } from "../api.js";
import { h, refill } from "../dom.js";
import { clip, day, moment } from "../format.js";
import { action, ask, toast } from "./actions.js";
import { quoted } from "./conversation.js";
import { openDrawer } from "./drawer.js";
import { memoryForm } from "./editor.js";
import { badge } from "./layout.js";
import { loaded } from "./loaded.js";
import { effectsOf, memoryFacts, memoryText } from "./memory.js";

function timeline(history, memory) {
  const state = (revision) => {
    const { valid_from: from, valid_to: to } = revision;
    // A correction of what had already ended was made after that end.
    const ended = () => (new Date(to) < new Date(from) ? `Until ${day(to)}` : `${day(from)} – ${day(to)}`);
    const span = to ? ended() : `Since ${day(from)}`;
    const current = revision.status === "active";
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

function sources(whose, memory) {
  const [first, ...others] = memory.sources.toReversed();
  const folded = (source) => {
    const place = h("div");
    const ontoggle = () => place.firstChild || refill(place, quoted(whose, source));
    return h("details", { ontoggle }, h("summary", "Also said in ", h("bdi", source.session_id)), place);
  };
  const written = h("p.muted", "Written directly, so there is no conversation behind it.");
  return h(
    "section",
    h("h3", "Where it was said"),
    first ? quoted(whose, first) : written,
    others.slice(0, 50).map(folded),
  );
}

function details(memory) {
  const rows = {
    About: memory.kind === "fact" && memory.subject,
    Importance: memory.importance.toFixed(2),
    "Valid from": !memory.undated && moment(memory.valid_from),
    [memory.expires_at ? "Expires" : "Valid to"]: memory.valid_to && moment(memory.valid_to),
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

function confirmDelete(memory, effectsWith) {
  const also = h("input", { type: "checkbox", checked: true, onchange: () => effects.reload() });
  const effects = loaded(
    () => effectsWith(also.checked),
    (found) => effectsOf(found, "No other memory changes."),
  );
  const quotes = memory.kind === "fact" && memory.sources.length > 0;
  const extra = [effects, quotes && h("label.check", also, "Also stop recalling the words in which it was said")];
  const text = `It goes for good.${memory.sources.length ? " The conversation itself can still be read under Sessions." : ""}`;
  return ask({ title: "Delete this memory?", text, verb: "Delete", extra }).then((yes) => yes && also);
}

/** `owner` is `{user_id}` or `{space}`. `changed` is called after an edit or a delete. */
export function openMemory(owner, id, changed) {
  const route = () => path`v1/memories/${id}`;
  remember({ memory: id, in: owner.space === address().params.space ? null : owner.space });

  function edit(memory) {
    const save = async (differences) => {
      const { text } = await get(route(), owner);
      if (differences.text && ![memory.text, differences.text].includes(text)) {
        memory.text = text;
        throw new Error(`Someone has changed it to “${clip(text, 200)}”. Save again to replace that.`);
      }
      if (Object.keys(differences).length) ({ id } = await patch(route(), { ...owner, ...differences }));
      toast("Saved.");
      await Promise.all([body.reload(), changed()]);
      dialog.focus();
    };
    const form = memoryForm(memory, save, () => body.reload());
    refill(body, form);
    form.elements.text.focus();
  }

  async function discard(memory) {
    const also = await confirmDelete(memory, (episodes) => get(`${route()}/effects`, { ...owner, episodes }));
    if (!also) return;
    await remove(route(), { ...owner, episodes: also.checked });
    dialog.close();
    toast("Deleted.");
    await changed();
  }

  function draw(memory) {
    const mayChange = may("write") && !(owner.space && caller.user_id && caller.user_id !== memory.user_id);
    const tools = h(
      ".tools",
      memory.kind === "fact" && h("button", { onclick: () => edit(memory) }, "Edit"),
      h("button.danger", { onclick: action(() => discard(memory)) }, "Delete"),
    );
    return [
      h("section.lead", memoryText(memory, 20000), memoryFacts(memory), mayChange && tools),
      memory.history?.length > 1 && timeline(memory.history, memory),
      sources({ user_id: memory.user_id, ...owner }, memory),
      details(memory),
    ];
  }

  const body = loaded(() => get(route(), owner), draw);
  const dialog = openDrawer("Memory", body);
  dialog.addEventListener("close", () => remember({ memory: null, in: null }));
}

/** Opens the memory that the address names, once its page is in place. */
export function reopenMemory(owner, changed) {
  const { memory, in: space } = address().params;
  if (memory) queueMicrotask(() => openMemory(space ? { space } : owner, memory, changed));
}
