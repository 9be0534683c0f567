// Playground: the context that a query would get, why, and feedback on it.

import { address, linkTo, remember } from "../address.js";
import { caller, entryOf, get, may, post, runsTenant } from "../api.js";
import { fill, h } from "../dom.js";
import { number } from "../format.js";
import { action, toast } from "../parts/actions.js";
import { badge, card, empty, field, heading, input, values } from "../parts/layout.js";
import { loaded } from "../parts/loaded.js";
import { memoryFacts, memoryText } from "../parts/memory.js";
import { promptBlock } from "../parts/prompt.js";
import { WHY_OUT, whyIn, whyNone } from "../parts/reasons.js";
import { openMemory, reopenMemory } from "../parts/sheet.js";
import { hasStaged, stagedNotice } from "../parts/staged.js";
import { why } from "../parts/why.js";

const NEAR_MISSES = 8;
const TURNS = "user: My sister is visiting.\nassistant: Shall I suggest a restaurant?";

/** A line that starts with a role begins a turn. */
function turnsIn(text) {
  const turn = (lines) => {
    const [, role = "user", content] = lines.match(/^\s*(?:(user|assistant)\s*:)?(.*)/is);
    return { role: role.toLowerCase(), content: content.trim() };
  };
  const turns = text.split(/\n(?=\s*(?:user|assistant)\s*:)/i).map(turn);
  return turns.filter(({ content }) => content);
}

function requestOf(given) {
  const named = (name) => given[name].trim() || null;
  return {
    user_id: named("user"),
    session_id: named("session"),
    agent_id: named("agent"),
    project: named("project"),
    spaces: given.spaces.split(",").flatMap((name) => name.trim() || []),
    as_of: given.date ? new Date(`${given.date}T23:59:59`).toISOString() : null,
    turns: turnsIn(given.turns),
    query: given.query,
    max_tokens: Number(given.max_tokens),
    explain: true,
  };
}

async function read(request) {
  const { user_id, spaces } = request;
  const owners = [...(user_id ? [{ user_id }] : []), ...spaces.map((space) => ({ space }))];
  if (!owners.length) throw new Error("Name a user, or a space to read.");
  const [context, ...entries] = await Promise.all([post("v1/context", request), ...owners.map(entryOf)]);
  const [unknown, erasing] = [owners.filter((_, at) => !entries[at]), entries.filter((entry) => entry?.erasing)];
  const staged = await Promise.all(owners.map((owner) => hasStaged(owner).catch(() => false)));
  return { context, unknown, erasing, staged: owners.find((_, at) => staged[at]) };
}

function ranked(context, user_id, again) {
  const verdicts = new Map();
  const judged = (verdict) => [...verdicts].filter(([, given]) => given === verdict).map(([id]) => id);
  const submit = action(async () => {
    await post("v1/feedback", { trace_id: context.trace_id, useful: judged("useful"), useless: judged("useless") });
    toast("Feedback recorded. It counts in the next learning run.");
    for (const button of list.querySelectorAll("[aria-pressed]")) button.disabled = true;
    send.disabled = true;
  });
  const send = h("button.solid", { disabled: true, onclick: submit }, "Send feedback");

  function votes({ id }) {
    const vote = (verdict, label) => {
      const onclick = () => {
        if (verdicts.get(id) === verdict) verdicts.delete(id);
        else verdicts.set(id, verdict);
        for (const button of buttons) button.ariaPressed = String(button.value === verdicts.get(id));
        send.disabled = !verdicts.size;
      };
      return h("button", { value: verdict, "aria-pressed": "false", onclick }, label);
    };
    const buttons = [vote("useful", "Useful"), vote("useless", "Not useful")];
    return h(".segments", buttons);
  }

  const mayJudge = may("write") && user_id;
  function row(memory, place) {
    const score = () => h("details", h("summary", `Why it scored ${memory.score.toFixed(2)}`), why(memory));
    const onclick = () => openMemory(memory.space ? { space: memory.space } : { user_id }, memory.id, again);
    return h(
      "li",
      h("span.place", place + 1),
      h(
        "div",
        h("button.plain", { onclick, "data-key": memory.id }, memoryText(memory)),
        h("p.reason", whyIn(memory)),
        h(".between", memoryFacts(memory), mayJudge && votes(memory)),
        memory.explanation && score(),
      ),
    );
  }

  const list = h("ol.ranked", context.memories.map(row));
  return [list, mayJudge && send];
}

function packed(context, budget) {
  const meter = h("span.track", h("i.first", { "--share": budget ? context.tokens / budget : 0 }));
  const used = h("p.budget", meter, `${number(context.tokens)} of ${number(budget)} tokens`);
  const prompt = context.prompt ? promptBlock(context.prompt) : h("p.muted", "The context is empty.");
  return card("What the model would see", used, prompt);
}

function outcome({ context, unknown, erasing, staged }, request, again) {
  const notice = (owner, words) => h("p.refusal", words, h("a", { href: linkTo(owner) }, owner.space ?? owner.user_id));
  const miss = (one) => h("li", memoryText(one, 200), h("p.reason", WHY_OUT[one.reason]));
  const misses = context.left_out.slice(0, NEAR_MISSES).map(miss);
  const memories = context.memories.length
    ? ranked(context, request.user_id, again)
    : empty("search", ...whyNone(context, request, unknown));
  const missing = context.degraded.map((part) => badge(`without ${part}`, "bad"));
  return h(
    ".stack",
    erasing.map((owner) => notice(owner, "Erase incomplete, so some memories may still be recalled: ")),
    unknown.map((owner) => notice(owner, "Nothing is stored under this id. Search for ids like ")),
    staged && stagedNotice(staged),
    h(
      ".split",
      h(".stack", card("Memories", memories), misses.length > 0 && card("Near misses", h("ul.lines", misses))),
      packed(context, request.max_tokens),
    ),
    h("p.route.muted", badge(`${context.route} route`), missing, h("span", context.reason)),
  );
}

export function playground(params) {
  const given = { max_tokens: 1500, user: caller.user_id, ...params, ...address().unlisted.asked };
  const advice = "You get the context that your application would, and the reason for each memory.";
  const result = h("div", h(".card", empty("playground", "Ask as your user would", advice)));

  function run() {
    const { query, turns, ...settings } = values(form);
    // What people say stays out of the address, where the browser's history would keep it past an erase.
    remember(settings, { asked: { query, turns } });
    const request = requestOf(values(form));
    const shown = loaded(
      () => read(request),
      (found) => outcome(found, request, shown.reload),
    );
    fill(result, shown);
  }

  const box = (label, name, more) => input(label, name, given[name], more);
  const users = h("datalist", { id: "users" });
  const form = h(
    "form.card.stack",
    { onsubmit: action(run) },
    h(
      ".asking",
      box("Query", "query", { type: "search", required: true, placeholder: "Where do I live now?" }),
      box("User", "user", { list: "users" }),
      box("Spaces", "spaces", { placeholder: "acme, docs" }),
      box("Max tokens", "max_tokens", { type: "number", min: 0, max: 2000000, required: true }),
      h("button.solid", "Get context"),
    ),
    h(
      "details",
      { open: ["turns", "session", "agent", "project", "date"].some((name) => given[name]) },
      h("summary", "Live turns, session, agent, project and date"),
      h(
        ".split",
        field("Live turns", h("textarea", { name: "turns", rows: 4, dir: "auto", placeholder: TURNS }, given.turns)),
        h(
          ".fields",
          box("Session", "session"),
          box("Agent", "agent"),
          box("Project", "project"),
          box("As of", "date", { type: "date" }),
        ),
      ),
    ),
    users,
  );
  // Suggestions only: the field works without them.
  const suggest = (page) => fill(users, page.users.map((user) => h("option", { value: user.user_id })));
  if (runsTenant()) get("v1/users", { limit: 200 }).then(suggest, () => {});
  if (given.query) run();
  reopenMemory({ user_id: given.user }, run);
  return [heading("Playground", "See what a query recalls, and why."), form, result];
}
