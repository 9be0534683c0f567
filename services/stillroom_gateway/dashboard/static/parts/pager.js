// One page of a cursor list at a time, so that the document stays small however long the list is.

import { get } from "../api.js";
import { h } from "../dom.js";
import { number } from "../format.js";
import { loaded } from "./layout.js";

/** `name` is the list's field in the reply. `reload()` on the result keeps its place. */
export function pager({ path, params, name, draw, nothing, size = 50 }) {
  const cursors = [null];
  const element = loaded(async () => {
    const read = () => get(path, { ...params, limit: size, cursor: cursors.at(-1) });
    let page = await read();
    while (!page[name].length && cursors.length > 1) {
      cursors.pop(); // its last item has gone
      page = await read();
    }
    if (!page[name].length) return nothing;
    return [draw(page[name]), (cursors.length > 1 || page.next_cursor) && controls(page)];
  });

  function controls(page) {
    const first = (cursors.length - 1) * size;
    const turn = (label, possible, move) => {
      const onclick = async () => {
        if (element.ariaBusy) return;
        move();
        await element.reload();
        const usable = [...element.querySelectorAll(".pager button:enabled")];
        (usable.find((button) => button.textContent === label) ?? usable[0])?.focus({ preventScroll: true });
        if (element.getBoundingClientRect().top < 0) element.scrollIntoView();
      };
      return h("button", { disabled: !possible, onclick }, label);
    };
    return h(
      ".pager",
      h("span", `${number(first + 1)}–${number(first + page[name].length)}`),
      turn("Previous", first > 0, () => cursors.pop()),
      turn("Next", page.next_cursor, () => cursors.push(page.next_cursor)),
    );
  }
  return element;
}
