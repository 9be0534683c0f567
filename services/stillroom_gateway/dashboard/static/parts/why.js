// Why a memory ranked where it did: what each feature added to its score, or took from it.

import { h } from "../dom.js";
import { sentence, signed } from "../format.js";

const SHOWN = 6;
const NAMES = {
  meaning: "Close in meaning",
  words: "Shares words",
  coverage: "Covers the query",
  nearby_coverage: "Nearby turns cover it",
  session_coverage: "Its session covers it",
  session_match: "Its session matches",
  meaning_before: "Meaning, turn before",
  meaning_after: "Meaning, turn after",
  meaning_two_before: "Meaning, two before",
  meaning_two_after: "Meaning, two after",
  words_before: "Words, turn before",
  words_after: "Words, turn after",
  words_two_before: "Words, two before",
  words_two_after: "Words, two after",
  answers_match: "Answers a like question",
  answers: "Answers a question",
  speaker: "Who said it",
  period: "In the period asked for",
  assistant: "Said by the assistant",
  assistant_asked_for: "Assistant was asked for",
  asks: "Is a question",
  time_words: "Mentions a time",
  time_asked_for: "A time was asked for",
  opens_session: "Opens its session",
  fact: "Is a fact",
  states_fact: "Its turn states a fact",
  sources: "Said more than once",
  further: "Its turn has a better match",
  usefulness: "Earlier feedback",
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
