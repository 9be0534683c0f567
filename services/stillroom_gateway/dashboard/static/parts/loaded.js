// Parts of a page that come from the gateway, and keeping them current.

import { h, refill } from "../dom.js";
import { failure } from "./layout.js";

const POLL_MILLISECONDS = 2500;

/** Repeats `work`, one call at a time, for as long as the element is on the page and the tab is in view. */
export function poll(element, work) {
  setTimeout(async () => {
    if (!element.isConnected) return;
    if (!document.hidden) await work();
    poll(element, work);
  }, POLL_MILLISECONDS);
}

/**
 * An element that shows `draw` of what `read` resolves to. Of overlapping `reload` calls, the last one wins.
 * If it is `live` it reads again and again, and is drawn again when the data differs.
 */
export function loaded(read, draw, { live = false } = {}) {
  const element = h(".loaded", h("p.waiting", "Loading…"));
  let [latest, shown] = [0, null];

  async function load(quietly) {
    const mine = ++latest;
    if (!quietly) element.ariaBusy = "true";
    const [data, error] = await read().then(
      (found) => [found, null],
      (fault) => [null, fault],
    );
    if (mine !== latest) return;
    element.ariaBusy = null;
    const state = JSON.stringify([data, error?.message]);
    if (!quietly || state !== shown) refill(element, error ? failure(error, element.reload) : draw(data));
    shown = state;
  }

  element.reload = () => load(false);
  element.reload();
  if (live) poll(element, () => element.ariaBusy || load(true));
  return element;
}
