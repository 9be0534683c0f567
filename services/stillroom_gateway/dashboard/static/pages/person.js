// One person: the tabs, and exporting or erasing all of their data.

import { caller, may, path, remove, request } from "../api.js";
import { h, link } from "../dom.js";
import { count } from "../format.js";
import { action, ask, toast } from "../parts/actions.js";
import { heading } from "../parts/layout.js";
import { memories } from "./memories.js";
import { session, sessions } from "./sessions.js";

async function download(user) {
  const response = await request("GET", path`v1/users/${user}/export`);
  const href = URL.createObjectURL(await response.blob());
  h("a", { href, download: `stillroom-${user}.jsonl` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}

async function erase(user) {
  const text = [
    "Every session, message and memory of ",
    h("b", h("bdi", user)),
    " goes, from every store. This cannot be undone.",
  ];
  if (!(await ask({ title: "Erase this person?", text, verb: "Erase", typed: "erase" }))) return;
  const gone = await remove(path`v1/users/${user}`);
  toast(`Erased ${count(gone.messages, "message")} and ${count(gone.memories, "memory", "memories")}.`);
  history.replaceState(null, "", link("people"));
  dispatchEvent(new Event("hashchange"));
}

export function person(user, params) {
  const inSessions = params.tab === "sessions" || "session" in params;
  const tab = (label, name, current) =>
    h("a", { href: link("people", { user, tab: name }), "aria-current": current && "true" }, label);
  return [
    !caller.user_id && h("a.back", { href: link("people") }, "← People"),
    heading(
      user,
      null,
      h("a.button", { href: link("playground", { user }) }, "Try a query"),
      h("button", { onclick: action(() => download(user)) }, "Export"),
      may("write") && h("button.danger", { onclick: action(() => erase(user)) }, "Erase"),
    ),
    h(".tabs", tab("Memories", null, !inSessions), tab("Sessions", "sessions", inSessions)),
    !inSessions ? memories(user, params) : params.session ? session(user, params.session) : sessions(user),
  ];
}
