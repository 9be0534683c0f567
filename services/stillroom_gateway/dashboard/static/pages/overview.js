// Overview: traffic, the health of each part, and what the workers gave up on.

import { link } from "../address.js";
import { caller, get, may } from "../api.js";
import { fill, h } from "../dom.js";
import { compact, milliseconds, percent, prose } from "../format.js";
import { chart } from "../parts/chart.js";
import { PATIENCE_MILLISECONDS, partName } from "../parts/health.js";
import { card, choices, empty, heading } from "../parts/layout.js";
import { loaded, poll } from "../parts/loaded.js";
import { deadLetters } from "./dead.js";
import { welcome } from "./welcome.js";

const WINDOWS = { "10m": "10 min", "1h": "1 hour", "24h": "24 hours" };
const NO_READS = "No context or search calls";

const reads = (total) => total.session + total.warm + total.recall;
const one = (key, label, tone = "first") => ({ key, label, tone });

const CHARTS = [
  {
    title: "Throughput",
    series: [one("live", "Live"), one("bulk", "Bulk", "third")],
    headline: (total) => [compact(total.live + total.bulk), "received"],
    quiet: "No messages",
  },
  {
    title: "Backlog",
    series: [one("backlog", "Peak", "second")],
    headline: (total, waiting) => [compact(waiting), "waiting now"],
    quiet: "Nothing had to wait",
  },
  {
    title: "Read latency",
    series: [one("p50_ms", "Median"), one("p95_ms", "95th percentile", "second")],
    headline: (total) => [total.p50_ms === null ? "–" : milliseconds(total.p50_ms), "median"],
    format: milliseconds,
    asLines: true,
    quiet: NO_READS,
  },
  {
    title: "Routes taken",
    series: [one("warm", "Warm"), one("session", "Session", "third"), one("recall", "Recall", "second")],
    headline: (total) => [reads(total) ? percent(1 - total.recall / reads(total)) : "–", "needed no vector search"],
    quiet: NO_READS,
  },
  {
    title: "Tokens saved",
    series: [one("tokens_sent", "Sent", "third"), one("tokens_saved", "Left out")],
    headline: (total) => [compact(total.tokens_saved), "kept out of prompts"],
    quiet: "No context calls",
  },
];

function partRow(part) {
  const state = part.healthy ? (part.replicas > 1 ? `${part.replicas} up` : "up") : "down";
  const detail = !part.healthy && part.detail && h("span.muted.small", prose(part.detail));
  return h("li", h(part.healthy ? "i.first" : "i.bad"), h("span", partName(part.name)), h("span.muted", state), detail);
}

function traffic(window) {
  const charts = CHARTS.map((each) => chart({ format: compact, ...each }));
  const readParts = async () => (await get("v1/status", {}, PATIENCE_MILLISECONDS)).parts;
  const parts = loaded(readParts, (found) => h("ul.parts", found.map(partRow)), { live: true });
  const [trouble, grid] = [h("p.refusal", { role: "alert" }), h(".charts", card("Parts", parts))];

  async function refresh() {
    try {
      const activity = await get("v1/activity", { window }, PATIENCE_MILLISECONDS);
      for (const each of charts) each.update(activity);
      if (!charts[0].parentNode) grid.prepend(...charts);
      fill(trouble);
    } catch (error) {
      fill(trouble, prose(error.message), charts[0].parentNode && " The charts show what was last known.");
    }
  }
  refresh();
  poll(grid, refresh);
  return [trouble, grid];
}

export function overview(params) {
  const period = Object.hasOwn(WINDOWS, params.window) ? params.window : "10m";
  const choice = ([key, label]) => [label, link("overview", { window: key }), key === period];
  const windows = caller.operator && choices(".segments", Object.entries(WINDOWS).map(choice));
  const advice = "Traffic covers every tenant, so only an admin key of the `default` tenant sees it.";
  return [
    heading("Overview", "How the stack is doing.", windows),
    caller.operator && welcome(),
    caller.operator ? traffic(period) : h(".card", empty("overview", "These charts are for the operator", advice)),
    may("admin") && card("Dead letters", deadLetters()),
  ];
}
