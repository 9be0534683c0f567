// In plain words: why a context holds a memory, why it left one out, and why it may hold none.

import { number } from "../format.js";

const LIKELY = 0.3;
const STANDING = "so it is in every context.";

const WHY_IN = {
  match: "It matches what was asked.",
  "later word": "It may revise an earlier memory here, so the two come together.",
  neighbour: "Another memory here is unclear without it.",
  answer: "It is what followed an earlier turn that resembles this one.",
  "same name": "It names the same person or thing as the request, or as a close match to it.",
  constraint: "The answer may have to respect it.",
  topic: "It is on a topic that the request depends on.",
  "last session": "It is from the conversation that is being taken up again.",
  profile: "It is part of what is known of the user, which was asked for.",
  "open task": "It is still to do.",
  vital: `Ignoring it could do harm, ${STANDING}`,
  written: `It was written as important, ${STANDING}`,
  instruction: `It is a lasting instruction, ${STANDING}`,
  basic: `It is a basic fact about the user, ${STANDING}`,
};

export const whyIn = ({ why, score }) =>
  why === "match" && score < LIKELY ? "It may help with what was asked, and there is room for it." : WHY_IN[why];

export const WHY_OUT = {
  budget: "There was no room for it.",
  irrelevant: "It is unlikely to help with this.",
  duplicate: "Another memory says the same.",
  recent: "The model sees it among the recent turns.",
};

/** A title and a sentence. `unknown` holds the people and spaces that were named and do not exist. */
export function whyNone(context, { max_tokens, as_of }, unknown) {
  if (context.left_out.some(({ reason }) => reason === "budget"))
    return ["None fits", `Some memories would help, but none fits in ${number(max_tokens)} tokens. Raise Max tokens.`];
  if (unknown.length) return [`No such ${unknown[0].space ? "space" : "person"}`, "Nothing is stored under that id."];
  if (context.degraded.length) return ["None was found", "A part of the stack is down, so there may be some."];
  if (context.route === "session") return ["None is needed", "This is small talk, and there is no standing fact."];
  if (context.left_out.length) return ["None bears on this", "The nearest are below, each with its reason."];
  return ["Nothing to choose from", `No memory is open to this agent and project${as_of ? " at that date" : ""}.`];
}
