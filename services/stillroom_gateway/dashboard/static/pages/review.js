// Review: staged facts, approved or rejected from the keyboard.

import { caller, get, may, path, post } from "../api.js";
import { fill, h, isShortcut, link } from "../dom.js";
import { clip, count } from "../format.js";
import { toast } from "../parts/actions.js";
import { quoted } from "../parts/conversation.js";
import { empty, heading, loaded } from "../parts/layout.js";
import { memoryFacts, memoryText } from "../parts/memory.js";

const BATCH = 100;
const ADVICE = "With `STILLROOM_REVIEW=on`, new facts wait here and are not recalled until you approve them.";

const key = (name) => h("kbd", { "aria-hidden": "true" }, name);

export function review(params, signal) {
  const [list, detail, caption] = [h("ul.rows"), h("section.card.stack.verdict"), h("p.caption")];
  const deciding = new Set();
  let [queue, place, more] = [[], 0, false];

  function choose(at) {
    const focused = list.contains(document.activeElement);
    place = Math.max(0, Math.min(queue.length - 1, at));
    const row = (memory, index) => {
      const attributes = {
        onclick: () => choose(index),
        "aria-current": index === place && "true",
        tabindex: index === place ? 0 : -1,
      };
      return h("li", h("button.row", attributes, memoryText(memory), h("bdi.facts", memory.user_id)));
    };
    const memory = queue[place];
    fill(list, queue.map(row));
    fill(caption, more ? `More than ${count(queue.length, "fact")} waiting` : `${count(queue.length, "fact")} waiting`);
    const [chosen, source] = [list.children[place], memory.sources.at(-1)];
    list.scrollTop = chosen.offsetTop - list.clientHeight / 2;
    if (focused) chosen.firstChild.focus({ preventScroll: true });
    const verdicts = h(
      ".tools",
      h("button.solid", { onclick: () => decide("approve") }, "Approve", key("A")),
      h("button.danger", { onclick: () => decide("reject") }, "Reject", key("R")),
    );
    const about = h("a", { href: link("people", { user: memory.user_id }) }, memory.user_id);
    fill(
      detail,
      h(
        ".lead",
        h("p.muted", "About ", about),
        memoryText(memory, 2000),
        memoryFacts(memory),
        may("write") && verdicts,
      ),
      source && h("section", h("h3", "Where it was said"), quoted(memory.user_id, source)),
    );
  }

  /** Moves on at once, so that a run of key presses never waits for the gateway. */
  async function decide(verdict) {
    if (!queue.length || !may("write")) return;
    const [memory] = queue.splice(place, 1);
    const query = { user_id: memory.user_id, if_status: "staged" };
    const call = post(path`v1/memories/${memory.id}/${verdict}`, undefined, query);
    deciding.add(call);
    if (queue.length) choose(place);
    else page.reload();
    try {
      await call;
      toast(`${verdict === "approve" ? "Approved" : "Rejected"}: ${clip(memory.text, 80)}`);
    } catch (error) {
      toast(error.message, "bad");
      page.reload();
    } finally {
      deciding.delete(call);
    }
  }

  const page = loaded(async () => {
    queue = [];
    await Promise.allSettled(deciding);
    const found = await get("v1/review", { user_id: params.user ?? caller.user_id, limit: BATCH });
    [queue, more] = [found.memories, Boolean(found.next_cursor)];
    if (!queue.length) return h(".card", empty("review", "Nothing to review", ADVICE));
    choose(0);
    return h(".split.review", h(".card.flush", caption, list), detail);
  });

  function onkeydown(event) {
    if (!queue.length || !isShortcut(event)) return;
    const move = { j: 1, ArrowDown: 1, k: -1, ArrowUp: -1 }[event.key];
    const verdict = { a: "approve", r: "reject" }[event.key.toLowerCase()];
    if (move || verdict) event.preventDefault();
    if (move) choose(place + move);
    // A key that is held down must not decide facts that nobody has read.
    else if (verdict && !event.repeat) decide(verdict);
  }
  addEventListener("keydown", onkeydown, { signal });

  const hint = h(
    "p.muted.keys",
    h("kbd", "J"),
    h("kbd", "K"),
    " move ",
    h("kbd", "A"),
    " approve ",
    h("kbd", "R"),
    " reject",
  );
  return [heading("Review", "Facts that wait for your word before they are recalled.", hint), page];
}
