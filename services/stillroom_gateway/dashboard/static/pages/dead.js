// Dead letters: what the workers gave up on.

import { linkTo } from "../address.js";
import { caller, get, path, post, remove } from "../api.js";
import { h } from "../dom.js";
import { clip, count, prose, sentence, when } from "../format.js";
import { action, ask, toast } from "../parts/actions.js";
import { openDrawer } from "../parts/drawer.js";
import { empty, table } from "../parts/layout.js";
import { loaded } from "../parts/loaded.js";
import { pager } from "../parts/pager.js";

const routeOf = (letter) => path`v1/dead/${letter.id}`;

/** The operator also sees other tenants' letters, whose users the People page cannot show. */
function whose({ tenant, user_id }) {
  if (tenant !== caller.tenant) return h("bdi", `${user_id ?? "–"} (${tenant})`);
  return user_id ? h("a", { href: linkTo({ user_id }) }, h("bdi", user_id)) : "–";
}

function open(letter) {
  const row = ([name, value]) => [h("dt", sentence(name)), h("dd.text", clip(value, 5000))];
  const draw = ({ reason, stream, fields }) => [
    h("p.text", prose(reason)),
    h("dl", Object.entries({ stream, ...fields }).map(row)),
  ];
  openDrawer(
    "Dead letter",
    loaded(() => get(routeOf(letter)), draw),
  );
}

export function deadLetters() {
  const row = (letter) => {
    const retry = action(async () => {
      await post(`${routeOf(letter)}/retry`);
      toast("It is being tried again. If it fails, it comes back here.");
      await list.reload();
    });
    const discard = action(async () => {
      const question = { title: "Discard this entry?", text: "It cannot be retried afterwards.", verb: "Discard" };
      if (!(await ask(question))) return;
      await remove(routeOf(letter));
      await list.reload();
    });
    const button = (look, label, onclick) => h(look, { onclick, "data-key": `${label} ${letter.id}` }, label);
    const name = letter.message_id ? `${letter.session_id} / ${letter.message_id}` : `Job ${letter.id}`;
    return [
      [h("b.text", clip(name, 80)), h("p.muted.text", prose(clip(letter.reason, 300)))],
      whose(letter),
      h("span", when(letter.failed_at), " ", h("span.muted", `(${count(letter.attempts, "attempt")})`)),
      h(
        ".tools",
        button("button", "Open", () => open(letter)),
        button("button", "Retry", retry),
        button("button.danger", "Discard", discard),
      ),
    ];
  };
  const list = pager({
    path: "v1/dead",
    name: "dead_letters",
    size: 20,
    draw: (letters) => table(["Entry", "User", "Failed", ""], letters.map(row)),
    nothing: () => empty("review", "Nothing has failed", "What the workers give up on waits here, with its reason."),
    live: true,
  });
  return list;
}
