// The tenant's policy.

import { get, put, runsTenant } from "../api.js";
import { h } from "../dom.js";
import { prose, topicName } from "../format.js";
import { action, toast } from "../parts/actions.js";
import { card, empty, field, heading } from "../parts/layout.js";
import { loaded } from "../parts/loaded.js";

const LEAD = "What this tenant remembers, and what its profiles show.";
const STORED = "It holds from the next message on. `stillroom reprocess --all` applies it to the stored ones.";

const asLines = (items) => items.map(({ name, description }) => (description ? `${name}: ${description}` : name));

function asItems(text) {
  const item = ([name, ...rest]) => ({ name, description: rest.join(":") });
  return text.split("\n").flatMap((line) => (line.trim() ? [item(line.split(":"))] : []));
}

async function read() {
  const [policy, { components }] = await Promise.all([get("v1/policy"), get("openapi.json")]);
  return { policy, topics: components.schemas.TenantPolicy.properties.never_remember.items.enum };
}

function editor({ policy, topics }) {
  const onsubmit = action(async () => {
    if (JSON.stringify(await get("v1/policy")) !== JSON.stringify(policy))
      throw new Error("Not saved: someone else has changed the policy. Copy your changes, and reload this page.");
    const given = new FormData(form);
    policy = await put("v1/policy", {
      never_remember: given.getAll("never"),
      guidance: given.get("guidance"),
      types: asItems(given.get("types")),
      profile_fields: asItems(given.get("fields")),
    });
    toast("Saved.");
  });
  const topic = (value) => {
    const box = h("input", { type: "checkbox", name: "never", value, checked: policy.never_remember.includes(value) });
    return h("label.check", box, topicName(value));
  };
  const area = (label, name, text, placeholder) => field(label, h("textarea", { name, rows: 4, placeholder }, text));
  const listed = (what, name, items, example) =>
    area(`${what}, one on each line as “name: description”`, name, asLines(items).join("\n"), example);
  const kept = "No fact, passage or summary is made on these topics. Health includes mental health and mobility.";
  const form = h(
    "form.stack",
    { onsubmit },
    card("Never remembered", h(".stack", h("p.muted", kept), h(".checks", topics.map(topic)))),
    card("Profiles", listed("Fields", "fields", policy.profile_fields, "plan: the subscription plan that they are on")),
    card(
      "With an LLM as the extractor",
      h(
        ".split",
        area("Guidance", "guidance", policy.guidance, "Keep ticket numbers and the versions that they run."),
        listed("Types", "types", policy.types, "ticket: an open support ticket"),
      ),
    ),
    h(".tools", h("button.solid", "Save"), h("p.muted", prose(STORED))),
  );
  return form;
}

export function policy() {
  const closed = h(".card", empty("key", "This page needs an admin key", "The policy belongs to the whole tenant."));
  return [heading("Policy", LEAD), runsTenant() ? loaded(read, editor) : closed];
}
