// Overview: traffic, the health of each part, and what the workers gave up on.

import { caller, get, may, path, post, remove } from "../api.js";
import { fill, h, link } from "../dom.js";
import { clip, compact, count, milliseconds, percent, prose, sentence, when } from "../format.js";
import { action, ask, toast } from "../parts/actions.js";
import { chart } from "../parts/chart.js";
import { badge, card, empty, heading, table } from "../parts/layout.js";
import { pager } from "../parts/pager.js";

const WINDOWS = { "10m": "10 min", "1h": "1 hour", "24h": "24 hours" };
const REFRESH_MILLISECONDS = 5000;
const NO_READS = "No context or search calls";

const reads = (total) => total.session + total.warm + total.recall;
const one = (key, label, tone = "first") => ({ key, label, tone });

const CHARTS = [
  {
    title: "Throughput",
    series: [one("live", "Live"), one("bulk", "Bulk", "third")],
    headline: (total) => [compact(total.live + total.bulk), "messages in"],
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
  const detail = !part.healthy && part.detail && h("span.muted.small", part.detail);
  return h("li", h(part.healthy ? "i.first" : "i.bad"), h("span", sentence(part.name)), h("span.muted", state), detail);
}

function deadLetters() {
  const row = (letter) => {
    const address = path`v1/dead/${letter.id}`;
    const retry = action(async () => {
      await post(`${address}/retry`);
      toast("Back on its stream.");
      await list.reload();
    });
    const discard = action(async () => {
      if (!(await ask({ title: "Discard this entry?", text: "It cannot be retried afterwards.", verb: "Discard" })))
        return;
      await remove(address);
      await list.reload();
    });
    return [
      h("span.text", clip(letter.reason, 400)),
      whose(letter),
      h("code", letter.stream.replace("stillroom:", "")),
      h("span", when(letter.failed_at), " ", h("span.muted", `(${count(letter.attempts, "attempt")})`)),
      h(".tools", h("button", { onclick: retry }, "Retry"), h("button.danger", { onclick: discard }, "Discard")),
    ];
  };
  const list = pager({
    path: "v1/dead",
    name: "dead_letters",
    size: 20,
    draw: (letters) => table(["Reason", "User", "Stream", "Failed", ""], letters.map(row)),
    nothing: empty("review", "Nothing has failed", "An entry that the workers give up on waits here, with its reason."),
  });
  return list;
}

/** The operator also sees other tenants' letters, whose users the People page cannot show. */
function whose({ tenant, user_id: user }) {
  if (tenant !== caller.tenant) return `${user ?? "–"} (${tenant})`;
  return user ? h("a", { href: link("people", { user }) }, user) : "–";
}

export function overview(params, signal) {
  const lead = "How the stack is doing.";
  const dead = may("admin") && deadLetters();
  if (!caller.operator) {
    const advice = "Traffic covers every tenant, so only an admin key of the `default` tenant sees it.";
    const notice = h(".card", empty("overview", "These charts are for the operator", advice));
    return [heading("Overview", lead), notice, dead && card("Dead letters", dead)];
  }
  const period = Object.hasOwn(WINDOWS, params.window) ? params.window : "10m";
  const charts = CHARTS.map((each) => chart({ format: compact, ...each }));
  const [health, parts, trouble, grid] = [h("span"), h("ul.parts"), h("p.refusal", { role: "alert" }), h(".charts")];
  let failed = null;

  function showStatus(status) {
    fill(health, status.healthy ? badge("All parts up", "good") : badge("Needs attention", "bad"));
    fill(parts, status.parts.map(partRow));
    if (failed !== null && failed !== status.dead_letters) dead.reload();
    failed = status.dead_letters;
  }

  async function refresh() {
    if (signal.aborted) return;
    if (!document.hidden || !grid.firstChild) {
      // Asked apart, since the parts' health matters most when the rest cannot be had.
      const [status, activity] = await Promise.allSettled([get("v1/status"), get("v1/activity", { window: period })]);
      const error = (status.reason ?? activity.reason)?.message;
      fill(trouble, error && prose(error));
      if (status.value) showStatus(status.value);
      else fill(health, badge("No answer", "bad"));
      if (activity.value) for (const each of charts) each.update(activity.value);
      if (activity.value && !charts[0].parentNode) grid.prepend(...charts);
      if (status.value && !parts.parentNode) grid.append(card("Parts", parts));
    }
    setTimeout(refresh, REFRESH_MILLISECONDS);
  }
  refresh();

  const choice = ([key, label]) =>
    h("a", { href: link("overview", { window: key }), "aria-current": key === period && "true" }, label);
  const windows = h(".segments", Object.entries(WINDOWS).map(choice));
  return [heading("Overview", lead, health, windows), trouble, grid, card("Dead letters", dead)];
}
