// Messages as a conversation, and a quote marked where it was said.

import { linkTo } from "../address.js";
import { get } from "../api.js";
import { fill, h } from "../dom.js";
import { clip, count, when } from "../format.js";
import { loaded } from "./loaded.js";

const AROUND = 2;
const LONG = 1200;

function partText(part) {
  if (typeof part.text === "string") return part.text;
  return part.type === "tool_use" ? `(calls ${part.name})` : `(${part.type})`;
}

function textOf({ content, tool_calls }) {
  const said = Array.isArray(content) ? content.map(partText) : [content];
  const calls = (tool_calls ?? []).map((call) => `(calls ${call.function?.name ?? "a tool"})`);
  return [...said, ...calls].filter(Boolean).join("\n");
}

function marked(text, quote) {
  const at = text.indexOf(quote);
  if (at < 0) return clip(text, LONG);
  const before = at > 300 ? `…${text.slice(at - 300, at)}` : text.slice(0, at);
  return [before, h("mark", quote), clip(text.slice(at + quote.length), 300)];
}

export function turn(message, { quote, most = LONG, current } = {}) {
  const text = textOf(message);
  const body = h("p.text", { dir: "auto" }, quote ? marked(text, quote) : clip(text, most));
  const all = () => fill(body, text);
  if (!quote && text.length > most)
    body.append(" ", h("button.link", { onclick: all }, `Show all ${count(text.length, "character")}`));
  const name = message.name ?? (message.role === "user" && message.space ? message.user_id : message.role);
  const who = h("p.who", h("b", name), !message.undated && when(message.created_at));
  return h("li.turn", { "data-role": message.role, "aria-current": current && "true" }, who, body);
}

/** The turns around a memory's source, with its quote marked. `whose` has the speaker's `user_id`, and any `space`. */
export function quoted(whose, source) {
  const { session_id, message_id } = source;
  const read = () => get("v1/messages", { ...whose, session_id, around: message_id, limit: 2 * AROUND + 1 });
  return loaded(read, ({ messages }) => {
    if (!messages.some((message) => message.id === message_id)) return h("p.text", h("mark", source.quote));
    const show = (message) => turn(message, message.id === message_id ? source : { most: 240 });
    const href = linkTo(whose, { member: whose.space && whose.user_id, session: session_id, message: message_id });
    return [h("ol.turns", messages.map(show)), h("a.more", { href }, "Open the whole conversation")];
  });
}
