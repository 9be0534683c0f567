// On an empty stack: a first message, the context that it gives, and how to do the same from a program.

import { linkTo } from "../address.js";
import { caller, get, hasKey, post, runsTenant } from "../api.js";
import { fill, h } from "../dom.js";
import { action } from "../parts/actions.js";
import { input, values } from "../parts/layout.js";
import { promptBlock } from "../parts/prompt.js";
import { hasStaged, stagedNotice } from "../parts/staged.js";

const EXAMPLE = {
  user: "ana",
  message: "I moved to Porto last month, and I'm allergic to peanuts.",
  query: "Suggest a snack from where I live.",
};

function snippets({ user, message, query }) {
  const url = new URL(".", location).href.replace(/\/$/, "");
  const [at, who, said, asked] = [url, user, message, query].map((text) => JSON.stringify(text));
  const word = (text) => `'${text.replaceAll("'", "'\\''")}'`;
  const login = hasKey() ? ' -H "Authorization: Bearer $STILLROOM_API_KEY"' : "";
  const curl = (route, body) => `curl -s ${word(`${url}/v1/${route}`)}${login} \\\n  -d ${word(JSON.stringify(body))}`;
  const messages = [{ role: "user", content: message }];
  return {
    curl: [
      curl("messages", { user_id: user, session_id: "first", wait: "ready", messages }),
      curl("context", { user_id: user, query }),
    ],
    Python: [
      "from stillroom import Stillroom\n",
      `memory = Stillroom(${at}, user_id=${who})`,
      `memory.add(${said}, wait="ready")`,
      `print(memory.context(${asked}).prompt)`,
    ],
    TypeScript: [
      'import { Stillroom } from "stillroom";\n',
      `const memory = new Stillroom({ url: ${at}, userId: ${who} });`,
      `await memory.add(${said}, { wait: "ready" });`,
      `console.log((await memory.context(${asked})).prompt);`,
    ],
  };
}

function firstMinute() {
  const [result, code] = [h(".stack"), h("div")];
  const blocks = Object.keys(snippets(EXAMPLE)).map((name, place) => {
    const block = h("pre");
    code.append(h("details", { name: "snippet", open: place === 0 }, h("summary", name), block));
    return [name, block];
  });
  const oninput = () => blocks.forEach(([name, block]) => fill(block, snippets(values(form))[name].join("\n")));

  const onsubmit = action(async () => {
    const { user, message, query } = values(form);
    const [user_id, messages] = [user.trim(), [{ role: "user", content: message }]];
    const sent = await post("v1/messages", { user_id, session_id: "first", messages, wait: "ready" });
    if (sent.status !== "ready") throw new Error(sent.error ?? "It is accepted, but no worker has finished it yet.");
    const { prompt } = await post("v1/context", { user_id, query });
    const staged = (await hasStaged({ user_id })) && stagedNotice({ user_id });
    const nothing = !staged && h("p.muted", "Nothing that was said bears on that question, so the context is empty.");
    const more = h("a", { href: linkTo({ user_id }) }, "See what is remembered");
    fill(result, h("h3", "What the model would be given"), prompt ? promptBlock(prompt) : nothing, staged, more);
  });
  const needed = { required: true, pattern: ".*\\S.*" };
  const form = h(
    "form.stack",
    { onsubmit, oninput },
    input("User", "user", caller.user_id ?? EXAMPLE.user, needed),
    input("They say", "message", EXAMPLE.message, needed),
    input("In a later conversation they ask", "query", EXAMPLE.query, needed),
    h(".tools", h("button.solid", "Send, and get the context")),
  );
  oninput();
  const fromCode = h("div", h("h3", "The same from your program"), code);
  return h("section.card.welcome", h("h2", "Try a first message"), h(".split", h(".stack", form, result), fromCode));
}

/** It stays hidden unless the tenant has nobody. */
export function welcome() {
  const place = h("div", { hidden: true });
  const lists = runsTenant() ? ["users", "spaces"] : [];
  const anyIn = async (name) => (await get(`v1/${name}`, { limit: 1 }))[name].length > 0;
  // If they cannot be read, the page around this says so.
  Promise.all(lists.map((name) => anyIn(name).catch(() => true))).then((found) => {
    if (found.length && !found.includes(true)) fill(place, firstMinute()).hidden = false;
  });
  return place;
}
