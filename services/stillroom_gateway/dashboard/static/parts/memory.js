// How a memory looks in a list.

import { h } from "../dom.js";
import { clip, when } from "../format.js";
import { badge } from "./layout.js";

const TONES = { staged: "warn", superseded: "warn", rejected: "bad" };

export const memoryText = (memory, most = 400) => h("span.text", { dir: "auto" }, clip(memory.text, most));

export function memoryFacts(memory) {
  const state = memory.status === "superseded" && memory.expires_at ? "expired" : memory.status;
  return h(
    "span.facts",
    memory.kind === "fact" ? badge(memory.type, "good") : badge(`${memory.speaker ?? memory.role} said`),
    state !== "active" && badge(state, TONES[memory.status]),
    memory.outdated && badge("outdated", "warn"),
    memory.space && badge(memory.user_id ? `${memory.user_id} in ${memory.space}` : `in ${memory.space}`),
    memory.visibility === "private" && badge(`private to ${memory.agent_id}`),
    memory.project && badge(`project ${memory.project}`),
    memory.undated ? "undated" : when(memory.valid_from),
  );
}

const EFFECTS = {
  removed: "These go with it",
  cut: "These lose what it says, and become",
  restored: "Current again",
  ended: "Approving it replaces",
};

/** What a change would do to other memories. */
export function effectsOf(effects, none) {
  const group = ([name, title]) =>
    effects[name].length > 0 && [
      h("h3", title),
      h(
        "ul",
        effects[name].map((memory) => h("li", memoryText(memory, 200), memoryFacts(memory))),
      ),
    ];
  const groups = Object.entries(EFFECTS).map(group).filter(Boolean);
  return h(".effects", groups.length ? groups : h("p.muted", none));
}
