// Why a memory scored as it did, in parts that add up to its score.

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
  selector: "Fit to the request",
};

const chance = (logit) => 1 / (1 + Math.exp(-logit));
const total = (parts) => parts.reduce((sum, [, value]) => sum + value, 0);

/** The gateway gives parts of the score's log-odds. They are scaled alike, so that they lead from the start to it. */
export function why({ explanation, score }) {
  const { bias = 0, ...features } = explanation;
  const [start, parts] = [chance(bias), Object.entries(features).sort((a, b) => Math.abs(b[1]) - Math.abs(a[1]))];
  const scale = Math.abs(total(parts)) < 0.01 ? start * (1 - start) : (score - start) / total(parts);
  const rows = parts.slice(0, SHOWN).map(([name, value]) => [NAMES[name] ?? sentence(name), value * scale]);
  const hundredths = (value) => Math.round(value * 100) / 100;
  const shown = [["Any memory starts at", start], ...rows].map(([label, value]) => [label, hundredths(value)]);
  shown.push(["Everything else", hundredths(score) - total(shown)]);
  const row = ([label, value]) => {
    const bar = h(value < 0 ? "i.second" : "i.first", { "--share": Math.min(1, Math.abs(value)) });
    return h("li", h("span", label), h("span.track", bar), h("b", signed(value)));
  };
  const sum = h("li.sum", h("span", "Chance that it is needed, from 0 to 1"), h("b", score.toFixed(2)));
  return h("ul.why", shown.filter(([, value]) => hundredths(value)).map(row), sum);
}
