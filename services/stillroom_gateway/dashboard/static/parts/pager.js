// One page of a cursor list at a time, so that the document stays small however long the list is.

import { address, remember } from "../address.js";
import { get } from "../api.js";
import { h } from "../dom.js";
import { loaded } from "./loaded.js";

/** For `remember`, when the list becomes another. */
export const FIRST_PAGE = { cursor: null };

/** `name` is the list's field in the reply. A page has one pager, whose place is in the address. */
export function pager({ path, params, name, draw, nothing, size = 50, live }) {
  const now = address();
  let cursor = now.params.cursor;
  const earlier = (cursor && now.unlisted.earlier) || [];

  function go(to) {
    cursor = to;
    if (element.isConnected) remember({ cursor }, { earlier });
  }

  async function read() {
    const page = await get(path, { ...params, limit: size, cursor });
    if (page[name].length || !cursor) return page;
    go(earlier.pop()); // its last item has gone
    return read();
  }

  function controls({ next_cursor }) {
    const turn = (label, possible, target) => {
      const onclick = async () => {
        if (element.ariaBusy) return;
        go(target());
        await element.reload();
        if (element.getBoundingClientRect().top < 0) element.scrollIntoView();
      };
      return h("button", { disabled: !possible, onclick, "data-key": label }, label);
    };
    return h(
      ".pager",
      h("span", (!cursor || earlier[0] === null) && `Page ${earlier.length + 1}`),
      turn("Previous", cursor, () => earlier.pop()),
      turn("Next", next_cursor, () => earlier.push(cursor ?? null) && next_cursor),
    );
  }

  const show = (page) =>
    page[name].length ? [draw(page[name]), (cursor || page.next_cursor) && controls(page)] : nothing();
  const element = loaded(read, show, { live });
  return element;
}
