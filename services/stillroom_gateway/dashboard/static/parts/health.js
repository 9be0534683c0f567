// The header of every page: whether the stack is well, and how much it has given up on.

import { link } from "../address.js";
import { get, may } from "../api.js";
import { h } from "../dom.js";
import { count, sentence } from "../format.js";
import { badge } from "./layout.js";
import { loaded } from "./loaded.js";

// The gateway itself waits three seconds for a store.
export const PATIENCE_MILLISECONDS = 6000;
const MOST_COUNTED = 1000;
const WORKERS = ["extraction", "embedding", "warmup", "learning"];

export const partName = (name) => sentence(WORKERS.includes(name) ? `${name} worker` : name);

async function read() {
  const status = await get("v1/status", {}, PATIENCE_MILLISECONDS).catch(() => null);
  const down = status?.parts.filter((part) => !part.healthy).map((part) => partName(part.name));
  return { down, dead: status?.dead_letters };
}

function draw({ down, dead }) {
  if (!down) return badge("The gateway does not answer", "bad");
  const letters = count(dead, "dead letter") + (dead === MOST_COUNTED ? " or more" : "");
  const badges = [
    down.length > 0 && badge(`Down: ${down.join(", ")}`, "bad"),
    dead > 0 && badge(letters, "warn"),
    !down.length && !dead && badge("All parts up", "good"),
  ];
  return may("admin") ? h("a.tools", { href: link("overview") }, badges) : h("span.tools", badges);
}

export const health = () => loaded(read, draw, { live: true });
