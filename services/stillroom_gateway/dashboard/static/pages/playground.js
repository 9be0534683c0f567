// Playground: the context that a query would get, why, and feedback on it.

import { caller, get, may, post, runsTenant } from "../api.js";
import { fill, h, remember } from "../dom.js";
import { number } from "../format.js";
import { action, toast } from "../parts/actions.js";
import { openMemory } from "../parts/drawer.js";
import { badge, card, empty, failure, field, heading, values } from "../parts/layout.js";
import { memoryFacts, memoryText } from "../parts/memory.js";
import { largestPart, why } from "../parts/why.js";

const COMES_ALONG = {
  "later word": "It may revise another memory here, so it comes with it.",
  neighbour: "Another memory here is unclear without it.",
  answer: "It answers another memory here.",
};

const promptLine = (line) => h(/^<\/?stillroom-/.test(line) ? "span.tag" : "span", `${line}\n`);

function ranked(context, user, again) {
  const verdicts = new Map();
  const largest = largestPart(context.memories);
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

  function row(memory, place) {
    const reason = memory.explanation
      ? h(
          "details",
          { open: place === 0 },
          h("summary", `Why it scored ${memory.score.toFixed(2)}`),
          why(memory.explanation, largest),
        )
      : h("p.muted.small", COMES_ALONG[memory.why] ?? "A standing fact: it is offered whatever the query.");
    const open = h("button.plain", { onclick: () => openMemory(user, memory.id, again) }, memoryText(memory));
    const line = h(".between", memoryFacts(memory), may("write") && votes(memory));
    return h("li", h("span.place", memory.explanation ? place + 1 : "•"), h("div", open, line, reason));
  }

  const list = h("ol.ranked", context.memories.map(row));
  if (context.memories.length) return card("Memories", list, may("write") && send);
  return card(
    "Memories",
    empty("search", "None was used", "Memories that do not bear on the query are left out, even when there is room."),
  );
}

function packed(context, budget) {
  const meter = h("span.track", h("i.first", { "--share": budget ? context.tokens / budget : 0 }));
  const used = h("p.budget", meter, `${number(context.tokens)} of ${number(budget)} tokens`);
  const prompt = context.prompt
    ? h("pre.prompt", context.prompt.split("\n").map(promptLine))
    : h("p.muted", "The context is empty.");
  return card("What the model would see", used, prompt);
}

export function playground(params) {
  const result = h(
    ".stack",
    h(
      ".card",
      empty(
        "playground",
        "Ask as your user would",
        "You get the context that `POST /v1/context` returns, and the reasons for each memory's place.",
      ),
    ),
  );
  const users = h("datalist", { id: "users" });

  async function run() {
    const { user, session, query, max_tokens } = values(form);
    const budget = Number(max_tokens);
    // Not the query: the browser's history would keep it past an erase.
    remember("playground", { user, session, max_tokens });
    try {
      const context = await post("v1/context", {
        user_id: user,
        session_id: session || null,
        query,
        max_tokens: budget,
        explain: true,
      });
      const missing = context.degraded.map((part) => badge(`without ${part}`, "bad"));
      const route = h("p.route", badge(`${context.route} route`, "good"), missing, h("span", context.reason));
      fill(result, route, h(".split", ranked(context, user, run), packed(context, budget)));
    } catch (error) {
      fill(result, h(".card", failure(error, run)));
    }
  }

  const form = h(
    "form.card.asking",
    { onsubmit: action(run) },
    field(
      "Query",
      h("input", {
        name: "query",
        type: "search",
        required: true,
        autocomplete: "off",
        dir: "auto",
        placeholder: "Where do I live now?",
      }),
    ),
    field(
      "User",
      h("input", {
        name: "user",
        required: true,
        list: "users",
        autocomplete: "off",
        value: params.user ?? caller.user_id,
      }),
    ),
    field("Session", h("input", { name: "session", placeholder: "optional", value: params.session })),
    field(
      "Max tokens",
      h("input", {
        name: "max_tokens",
        type: "number",
        min: 0,
        max: 2000000,
        required: true,
        value: params.max_tokens ?? 1500,
      }),
    ),
    h("button.solid", "Get context"),
    users,
  );
  if (runsTenant()) {
    const suggest = (page) => {
      fill(
        users,
        page.users.map((user) => h("option", { value: user.user_id })),
      );
      if (page.users.length === 1) form.elements.user.value ||= page.users[0].user_id;
    };
    get("v1/users", { limit: 200 }).then(suggest, (error) => toast(error.message, "bad"));
  }
  return [heading("Playground", "See what a query recalls, and why."), form, result];
}
