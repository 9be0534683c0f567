// The tenant's policy.

import { address, remember } from "../address.js";
import { get, put, runsTenant } from "../api.js";
import { h } from "../dom.js";
import { prose, topicName } from "../format.js";
import { action, toast } from "../parts/actions.js";
import { card, empty, field, heading } from "../parts/layout.js";
import { loaded } from "../parts/loaded.js";

const LEAD = "What this tenant remembers, and what its profiles show.";
const STORED = "It holds from the next message on. `stillroom reprocess --all` applies it to the stored ones.";
const KEPT_OUT = `Sentences on these topics are kept out of facts, passages and summaries. Health includes mental health
and mobility. A small model judges the topic. It is sometimes wrong, and by default reads only English, so this is no
guarantee for compliance.`;
const UNSAVED = "Your changes are not stored yet.";

const asLines = (items) => items.map(({ name, description }) => (description ? `${name}: ${description}` : name));

function asItems(text) {
  const item = ([name, ...rest]) => ({ name, description: rest.join(":").trim() });
  return text.split("\n").flatMap((line) => (line.trim() ? [item(line.split(":"))] : []));
}

async function read() {
  const [policy, { components }] = await Promise.all([get("v1/policy"), get("openapi.json")]);
  return { policy, topics: components.schemas.TenantPolicy.properties.never_remember.items.enum };
}

function editor({ policy, topics }) {
  // What is typed comes back with Back, unless the policy has changed meanwhile.
  const { draft } = address().unlisted;
  const unsaved = h("b", { role: "status" }, draft?.of === JSON.stringify(policy) && UNSAVED);
  const shown = unsaved.textContent ? draft.typed : policy;

  function typed() {
    const given = new FormData(form);
    return {
      never_remember: given.getAll("never"),
      guidance: given.get("guidance"),
      types: asItems(given.get("types")),
      profile_fields: asItems(given.get("fields")),
    };
  }

  function oninput() {
    remember({}, { draft: { of: JSON.stringify(policy), typed: typed() } });
    unsaved.textContent = UNSAVED;
  }

  const onsubmit = action(async () => {
    if (JSON.stringify(await get("v1/policy")) !== JSON.stringify(policy))
      throw new Error("Not saved: someone else has changed the policy. Copy your changes, and reload this page.");
    policy = await put("v1/policy", typed());
    unsaved.textContent = "";
    if (form.isConnected) remember({}, { draft: null });
    toast("Saved.");
  });
  const topic = (value) => {
    const box = h("input", { type: "checkbox", name: "never", value, checked: shown.never_remember.includes(value) });
    return h("label.check", box, topicName(value));
  };
  const area = (label, name, text, placeholder) => field(label, h("textarea", { name, rows: 4, placeholder }, text));
  const listed = (what, name, items, example) =>
    area(`${what}, one on each line as “name: description”`, name, asLines(items).join("\n"), example);
  const form = h(
    "form.stack",
    { onsubmit, oninput },
    card("Never remembered", h(".stack", h("p.muted", KEPT_OUT), h(".checks", topics.map(topic)))),
    card("Profiles", listed("Fields", "fields", shown.profile_fields, "plan: the subscription plan that they are on")),
    card(
      "With an LLM as the extractor",
      h(
        ".split",
        area("Guidance", "guidance", shown.guidance, "Keep ticket numbers and the versions that they run."),
        listed("Types", "types", shown.types, "ticket: an open support ticket"),
      ),
    ),
    h(".tools", h("button.solid", "Save"), unsaved, h("p.muted", prose(STORED))),
  );
  return form;
}

export function policy() {
  const closed = h(".card", empty("key", "This page needs an admin key", "The policy belongs to the whole tenant."));
  return [heading("Policy", LEAD), runsTenant() ? loaded(read, editor) : closed];
}
