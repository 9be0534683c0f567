// Messages as a conversation, and a quote marked where it was said.

import { get } from "../api.js";
import { fill, h, link } from "../dom.js";
import { clip, count, when } from "../format.js";
import { loaded } from "./layout.js";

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

export function turn(message, { quote, most = LONG } = {}) {
  const text = textOf(message);
  const body = h("p.text", { dir: "auto" }, quote ? marked(text, quote) : clip(text, most));
  const all = () => fill(body, text);
  if (!quote && text.length > most)
    body.append(" ", h("button.link", { onclick: all }, `Show all ${count(text.length, "character")}`));
  const who = h("p.who", h("b", message.name ?? message.role), !message.undated && when(message.created_at));
  return h("li.turn", { "data-role": message.role }, who, body);
}

async function neighbours(user, source) {
  let [held, cursor] = [[], null];
  do {
    const page = await get("v1/messages", { user_id: user, session_id: source.session_id, limit: 500, cursor });
    held = [...held.slice(-2 * AROUND), ...page.messages];
    cursor = page.next_cursor;
    const at = held.findIndex((message) => message.id === source.message_id);
    if (at >= 0 && (at + AROUND < held.length || !cursor)) return held.slice(Math.max(0, at - AROUND), at + AROUND + 1);
  } while (cursor);
  return [];
}

/** The turns around a memory's source, with its quote marked. */
export const quoted = (user, source) =>
  loaded(async () => {
    const messages = await neighbours(user, source);
    if (!messages.length) return h("p.text", h("mark", source.quote));
    const show = (message) => turn(message, message.id === source.message_id ? source : { most: 240 });
    const whole = link("people", { user, session: source.session_id });
    return [h("ol.turns", messages.map(show)), h("a.more", { href: whole }, "Open the whole conversation")];
  });
