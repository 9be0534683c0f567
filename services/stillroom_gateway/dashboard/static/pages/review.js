// Review: staged facts, approved or rejected from the keyboard.

import { linkTo, remember } from "../address.js";
import { caller, get, may, path, post } from "../api.js";
import { fill, h, isShortcut, refill } from "../dom.js";
import { clip, count, prose } from "../format.js";
import { action, complain, toast } from "../parts/actions.js";
import { quoted } from "../parts/conversation.js";
import { badge, empty, failure, heading } from "../parts/layout.js";
import { loaded, poll } from "../parts/loaded.js";
import { effectsOf, memoryFacts, memoryText } from "../parts/memory.js";

const BATCH = 100;
const ADVICE = "While review is on, new facts wait here for your approval. `STILLROOM_REVIEW` sets it.";
const DONE = { approve: "Approved", reject: "Rejected" };

const key = (name) => h("kbd", { "aria-hidden": "true" }, name);
const ownerOf = ({ user_id, space }) => ({ user_id, space });
const judge = (fact, verdict, if_status) =>
  post(path`v1/memories/${fact.id}/${verdict}`, undefined, { ...ownerOf(fact), if_status });

function details(fact, verdicts) {
  const about = h("a", { href: linkTo(fact) }, h("bdi", fact.space ?? fact.user_id));
  const readEffects = () => get(path`v1/memories/${fact.id}/effects`, { ...ownerOf(fact), of: "approve" });
  const source = fact.sources.at(-1);
  return [
    h(".lead", h("p.muted", "About ", about), memoryText(fact, 2000), memoryFacts(fact), verdicts),
    loaded(readEffects, (effects) => effectsOf(effects, "Approving it replaces nothing.")),
    source && h("section", h("h3", "Where it was said"), quoted(ownerOf(fact), source)),
  ];
}

export function review(params, signal) {
  const [list, detail, caption] = [h("ul.rows"), h("section.card.stack.verdict"), h("p.caption")];
  const both = h(".split.review", h(".card.flush", caption, list), detail);
  const page = h("div", h("p.waiting", "Loading…"));
  const deciding = new Set();
  let [queue, chosen, more, latest] = [[], null, false, 0];

  function choose(fact) {
    if (fact?.id !== chosen?.id && fact) refill(detail, details(fact, may("write") && verdicts()));
    chosen = fact;
    if (page.isConnected) remember({ fact: fact?.id });
    if (!fact) return refill(page, h(".card", empty("review", "Nothing to review", ADVICE)));
    const row = (each) => {
      const state = { "aria-current": each === fact && "true", tabindex: each === fact ? 0 : -1 };
      const whose = h("span.facts", each.decided && badge("Already decided", "warn"), h("bdi", each.user_id));
      return h("li", h("button.row", { ...state, onclick: () => choose(each) }, memoryText(each), whose));
    };
    const focused = list.contains(document.activeElement);
    fill(list, queue.map(row));
    fill(caption, more && "More than ", count(queue.filter((each) => !each.decided).length, "fact"), " waiting");
    if (!both.isConnected) fill(page, both);
    const current = list.querySelector("[aria-current]");
    list.scrollTop = current.offsetTop - list.clientHeight / 2;
    if (focused) current.focus({ preventScroll: true });
  }

  /** The fact in view stays even if someone else decides it, so that no verdict lands on one that took its place. */
  async function refresh(wanted) {
    const mine = ++latest;
    let found;
    try {
      found = await get("v1/review", { user_id: params.user ?? caller.user_id, limit: BATCH });
    } catch (error) {
      return chosen || fill(page, h(".card", failure(error, () => refresh())));
    }
    if (mine !== latest) return;
    const waiting = found.memories.filter((fact) => !deciding.has(fact.id));
    if (chosen && !waiting.some((fact) => fact.id === chosen.id))
      waiting.splice(queue.indexOf(chosen), 0, { ...chosen, decided: true });
    if (!wanted && chosen && JSON.stringify(waiting) === JSON.stringify(queue)) return;
    [queue, more] = [waiting, Boolean(found.next_cursor)];
    choose(queue.find((fact) => fact.id === (wanted ?? chosen?.id)) ?? queue[0]);
  }

  /** Moves on at once, so that a run of key presses never waits for the gateway. */
  async function decide(verdict) {
    if (!chosen || !may("write")) return;
    const [fact, place] = [chosen, queue.indexOf(chosen)];
    const words = h("bdi", clip(fact.text, 80));
    queue.splice(place, 1);
    deciding.add(fact.id);
    choose(queue[place] ?? queue.at(-1));
    try {
      const decided = await judge(fact, verdict, "staged");
      const undo = () => judge({ ...fact, id: decided.id }, "stage", decided.status);
      toast([`${DONE[verdict]}: `, words], () => undo().then((staged) => refresh(staged.id)));
    } catch (error) {
      if ([404, 409].includes(error.status)) complain("Already decided, and left as it is: ", words);
      else complain(`Not ${DONE[verdict].toLowerCase()}: `, words, " ", prose(error.message));
    }
    deciding.delete(fact.id);
    await refresh();
  }

  const verdicts = () =>
    h(
      ".tools",
      h("button.solid", { onclick: action(() => decide("approve")), "data-key": "A" }, "Approve", key("A")),
      h("button.danger", { onclick: action(() => decide("reject")), "data-key": "R" }, "Reject", key("R")),
    );

  function onkeydown(event) {
    if (!chosen || !isShortcut(event)) return;
    const move = { j: 1, ArrowDown: 1, k: -1, ArrowUp: -1 }[event.key];
    const verdict = { a: "approve", r: "reject" }[event.key.toLowerCase()];
    if (move || verdict) event.preventDefault();
    if (move) choose(queue[queue.indexOf(chosen) + move] ?? chosen);
    // A key that is held down must not decide facts that nobody has read.
    else if (verdict && !event.repeat) decide(verdict);
  }
  addEventListener("keydown", onkeydown, { signal });
  refresh(params.fact);
  poll(page, () => refresh());

  const keys = [key("J"), key("K"), " move ", may("write") && [key("A"), " approve ", key("R"), " reject"]];
  return [heading("Review", "Facts that wait for your word before they are recalled.", h("p.muted.keys", keys)), page];
}
