// Facts that wait for review are in no context, which would otherwise look like a fault.

import { link } from "../address.js";
import { get } from "../api.js";
import { h } from "../dom.js";

export const hasStaged = async (owner) =>
  (await get("v1/memories", { ...owner, status: "staged", limit: 1 })).memories.length > 0;

export function stagedNotice({ user_id }) {
  const review = h("a", { href: link("review", { user: user_id }) }, "wait for review");
  return h("p.muted", "Some facts ", review, ". They and their words are left out until they are approved.");
}
