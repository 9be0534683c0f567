// How a memory looks in a list.

import { h } from "../dom.js";
import { clip, when } from "../format.js";
import { badge } from "./layout.js";

const TONES = { staged: "warn", superseded: "warn", rejected: "bad" };

export const memoryText = (memory, most = 400) => h("span.text", { dir: "auto" }, clip(memory.text, most));

export function memoryFacts(memory) {
  return h(
    "span.facts",
    memory.kind === "fact" ? badge(memory.type, "good") : badge(`${memory.speaker ?? memory.role} said`),
    memory.status !== "active" && badge(memory.status, TONES[memory.status]),
    memory.outdated && badge("outdated", "warn"),
    memory.visibility === "private" && badge(`private to ${memory.agent_id}`),
    memory.project && badge(`project ${memory.project}`),
    memory.undated ? "undated" : when(memory.valid_from),
  );
}
