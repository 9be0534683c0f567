// One person or space: the tabs, adding a memory, and exporting or erasing everything.

import { link, linkTo, replace } from "../address.js";
import { caller, entryOf, get, may, path, post, remove, request, runsTenant } from "../api.js";
import { h } from "../dom.js";
import { count, prose, sentence } from "../format.js";
import { action, ask, during, toast } from "../parts/actions.js";
import { openDrawer } from "../parts/drawer.js";
import { memoryForm } from "../parts/editor.js";
import { choices, heading } from "../parts/layout.js";
import { loaded, poll } from "../parts/loaded.js";
import { reopenMemory } from "../parts/sheet.js";
import { forgotten } from "./forgotten.js";
import { memories } from "./memories.js";
import { profile } from "./profile.js";
import { sessions } from "./sessions.js";

const TABS = { profile, memories, sessions, forgotten };
const NOTE = { text: "", type: "note", importance: 0.7 };

const routeOf = ({ user_id, space }) => (space ? path`v1/spaces/${space}` : path`v1/users/${user_id}`);

async function download(owner) {
  const response = await request("GET", `${routeOf(owner)}/export`);
  const href = URL.createObjectURL(await response.blob());
  h("a", { href, download: `stillroom-${owner.space ?? owner.user_id}.jsonl` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}

function add(owner, added) {
  const id = String(Math.random()); // so that saving again after a lost reply adds nothing
  const save = async (fields) => {
    await post("v1/memories", { ...owner, ...NOTE, ...fields, id });
    drawer.close();
    toast("Added.");
    await added();
  };
  const form = memoryForm(NOTE, save, () => drawer.close());
  const drawer = openDrawer("Add a memory", form);
  form.elements.text.focus();
}

function eraser(owner, entry) {
  const [kind, cause] = [owner.space ? "space" : "person", h("span")];

  async function erase() {
    let gone;
    try {
      gone = await during("Erasing… It is not done until this goes.", remove(routeOf(owner)));
    } catch (error) {
      cause.replaceChildren(...prose(error.message.replace("The erase is not complete: ", "The cause: ")));
      return void (warning.hidden = false);
    }
    done(`Erased ${count(gone.messages, "message")} and ${count(gone.memories, "memory", "memories")}.`);
  }

  function done(words) {
    toast(words);
    if (warning.isConnected) replace(link(owner.space ? "spaces" : "people"));
  }

  async function confirm() {
    const name = h("b", h("bdi", owner.space ?? owner.user_id));
    const beyond = owner.space ? ", whoever said it" : ", in spaces too";
    const text = ["Every session, message and memory of ", name, ` goes${beyond}. This cannot be undone.`];
    if (await ask({ title: `Erase this ${kind}?`, text, verb: "Erase", typed: "erase" })) await erase();
  }

  const allowed = owner.space ? runsTenant() : may("write");
  const warning = h(
    ".refusal.between",
    { role: "alert", hidden: !entry.erasing },
    h("p", h("b", "Erase incomplete. "), `Some of this ${kind}'s data may still be stored and recalled. `, cause),
    allowed && h("button.danger", { onclick: action(erase) }, "Retry the erase"),
  );
  // An erase that was begun elsewhere, or before a reload, may still finish.
  poll(warning, async () => {
    const isGone = !warning.hidden && !(await entryOf(owner).catch(() => entry));
    if (isGone && warning.isConnected) done("The erase has finished.");
  });
  return [allowed && h("button.danger", { onclick: action(confirm) }, "Erase"), warning];
}

/** A person's tabs hold only their own memory. */
function inSpaces(owner, tab) {
  const there = ({ space }) => [" ", h("a", { href: linkTo({ space }, { tab }) }, h("bdi", space))];
  const draw = ({ spaces }) =>
    spaces.length > 0 && h("p.muted.elsewhere", "What they said in a space is on that space's page:", spaces.map(there));
  return loaded(() => get("v1/spaces", owner), draw);
}

/** `owner` is `{user_id}` or `{space}`, and `entry` theirs in the tenant's list. */
export function ownerPage(owner, entry, params) {
  const asked = params.session ? "sessions" : params.from || params.q ? "memories" : params.tab;
  const shown = Object.hasOwn(TABS, asked) ? asked : "profile";
  const content = TABS[shown](owner, params);
  const reload = () => content.reload();
  const [erase, warning] = eraser(owner, entry);
  const tab = (name) => [sentence(name), linkTo(owner, { tab: name }), name === shown];
  const [list, listName] = owner.space ? ["spaces", "Spaces"] : ["people", "People"];
  reopenMemory(owner, reload);
  return [
    (owner.space || !caller.user_id) && h("a.back", { href: link(list) }, `← ${listName}`),
    heading(
      owner.space ?? owner.user_id,
      null,
      may("write") && h("button", { onclick: action(() => add(owner, reload)) }, "Add a memory"),
      h("a.button", { href: link("playground", { user: owner.user_id, spaces: owner.space }) }, "Try a query"),
      h("button", { onclick: action(() => download(owner)) }, "Export"),
      erase,
    ),
    warning,
    choices(".tabs", Object.keys(TABS).map(tab)),
    content,
    !owner.space && shown !== "profile" && inSpaces(owner, shown),
  ];
}
