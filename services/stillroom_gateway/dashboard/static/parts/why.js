// Why a memory ranked where it did: what each feature added to its score, or took from it.

import { h } from "../dom.js";
import { sentence, signed } from "../format.js";

const SHOWN = 6;
const NAMES = {
  meaning: "Close in meaning",
  words: "Shares words",
  new_words: "First to use the words",
  nearby_words: "Words in nearby turns",
  surrounding_words: "Words further around",
  session_match: "Its session matches",
  own_before: "Speaker's turn before",
  own_after: "Speaker's turn after",
  other_before: "The turn it replies to",
  other_after: "The reply to it",
  answers_match: "Answers a like question",
  earlier_match: "An earlier turn matches",
  speaker: "Who said it",
  period: "In the period asked for",
  assistant: "Said by the assistant",
  assistant_asked_for: "Assistant was asked for",
  asks: "Is a question",
  names: "Holds a name",
  time_words: "Mentions a time",
  time_asked_for: "Has a time, as asked",
  number_asked_for: "Has a number, as asked",
  name_asked_for: "Has a name, as asked",
  fact: "Is a fact",
  explicit: "Written directly",
  instruction: "Is an instruction",
  sources: "Said more than once",
  further: "Its turn has a better match",
  outdated_asked_for: "The past was asked for",
  usefulness: "Earlier feedback",
  selector: "What the request needs",
};

// The bias is the same for every memory, so it explains no place.
const parts = (explanation) => Object.entries(explanation ?? {}).filter(([name]) => name !== "bias");

/** One scale for all of a context's memories, so that their bars can be compared. */
export const largestPart = (memories) =>
  Math.max(0.01, ...memories.flatMap((memory) => parts(memory.explanation).map(([, value]) => Math.abs(value))));

export function why(explanation, largest) {
  const sorted = parts(explanation).sort((a, b) => Math.abs(b[1]) - Math.abs(a[1]));
  const rows = sorted.slice(0, SHOWN).map(([name, value]) => [NAMES[name] ?? sentence(name), value]);
  const rest = sorted.slice(SHOWN);
  if (rest.length) rows.push(["Everything else", rest.reduce((sum, [, value]) => sum + value, 0)]);
  const row = ([label, value]) => {
    const bar = h(value < 0 ? "i.second" : "i.first", { "--share": Math.min(1, Math.abs(value) / largest) });
    return h("li", h("span", label), h("span.track", bar), h("b", signed(value)));
  };
  return h("ul.why", rows.map(row));
}
