// Learning: what is serving, every version with rollback, and the reports of each cycle.

import { get, post, runsTenant } from "../api.js";
import { h } from "../dom.js";
import { count, number, prose, sentence, signed, when } from "../format.js";
import { action, ask, toast } from "../parts/actions.js";
import { badge, card, empty, heading, table } from "../parts/layout.js";
import { loaded } from "../parts/loaded.js";
import { pager } from "../parts/pager.js";

const LEAD = "Ranking and routing change only when held-out evidence says that they got better.";
const EVIDENCE = { ranker: "feedback", router: "trajectories" };
const FIGURES = {
  quality: "Held-out quality",
  errors: "Errors",
  benchmark: "Fixed benchmark",
  latency_ms: "Latency, ms",
};

const numberOf = (version) => Number(version.split("-").at(-1));

function serving(status, model) {
  const fresh = status.new_examples[model] ?? 0;
  const meter = h("span.track", h("i.first", { "--share": Math.min(1, fresh / Math.max(1, status.min_new)) }));
  const progress = `${count(fresh, "new example")} from ${EVIDENCE[model]}; a promotion needs ${number(status.min_new)}`;
  return h(
    "section.card.serving",
    h("h2", sentence(model)),
    h("p.figure", h("b", status.active[model]), " is serving"),
    meter,
    h("p.muted.small", progress),
  );
}

function outcome(report) {
  if (report.status !== "done") return badge(report.status, report.status === "failed" ? "bad" : "warn");
  if (report.promoted) return badge("promoted", "good");
  return badge(report.kind === "replay" ? "replay" : report.dry_run ? "dry run" : "not promoted");
}

function findings(report, model) {
  const [baseline, challenger, differences, decision] = ["baseline", "challenger", "differences", "decision"].map(
    (part) => report[part][model],
  );
  const row = ([name, label]) => [
    label,
    baseline[name].toFixed(3),
    challenger[name].toFixed(3),
    signed(differences[name], 3),
  ];
  const columns = () => ["", baseline.version, challenger.version, "Change"];
  const check = ({ passed, reason }) =>
    h("li", passed ? badge("passed", "good") : badge("not met", "warn"), h("span", prose(reason)));
  const checked = new Set(decision?.checks.map(({ reason }) => reason));
  const aside = report.evidence[model]?.users_set_aside;
  const others = [
    ...(decision?.reasons.filter((reason) => !checked.has(reason)) ?? []),
    ...(aside ? [`${count(aside, "user")} set aside, whose feedback is the reverse of everyone else's.`] : []),
  ];
  const reasons = [decision?.checks.map(check), others.map((reason) => h("li.muted", prose(reason)))];
  const figures = differences && h(".wide", table(columns(), Object.entries(FIGURES).map(row)));
  return h(
    "section.findings",
    h("h3", sentence(model)),
    h(".split", h("ul.reasons", reasons), figures),
  );
}

function reportRow(report, place) {
  const summary = h(
    "summary",
    outcome(report),
    h("span", prose(report.summary)),
    h("span.muted.small", when(report.created_at)),
  );
  const models = Object.keys({ ...report.evidence, ...report.decision, ...report.differences });
  return h(
    "details.report",
    { open: place === 0 },
    summary,
    models.map((model) => findings(report, model)),
  );
}

export function learning() {
  if (!runsTenant()) {
    const notice = empty("key", "This page needs an admin key", "Versions and reports belong to the whole tenant.");
    return [heading("Learning", LEAD), h(".card", notice)];
  }

  function versionRow({ version, model, active, parent, created_at, examples }, status) {
    const verb = numberOf(version) < numberOf(status.active[model]) ? "Roll back" : "Switch";
    const rollBack = action(async () => {
      const text = `Every gateway will use it as the ${model} within seconds. You can switch again at any time.`;
      if (!(await ask({ title: `${verb} to ${version}?`, text, verb }))) return;
      await post("v1/learning/rollback", { version });
      toast(`${version} is serving.`);
      await page.reload();
    });
    return [
      h("b", version),
      parent ? `${parent} and ${count(examples, "example")}` : "The starting weights",
      created_at ? when(created_at) : "–",
      h(".tools", active ? badge("serving", "good") : h("button", { onclick: rollBack }, verb)),
    ];
  }

  function draw([status, { versions }]) {
    const rows = versions.map((version) => versionRow(version, status));
    const idle = "No learning worker is running. Start one with `stillroom serve learning`.";
    const models = Object.keys(status.active).map((model) => serving(status, model));
    return h(
      ".stack",
      !status.workers && h("p.refusal", prose(idle)),
      h(".split", models),
      card("Versions", h(".versions", table(["Version", "Made from", "Created", ""], rows))),
    );
  }

  const page = loaded(() => Promise.all([get("v1/learning"), get("v1/learning/versions")]), draw, { live: true });
  const reports = pager({
    path: "v1/learning/reports",
    name: "reports",
    size: 10,
    draw: (found) => found.map(reportRow),
    nothing: () => empty("learning", "No cycle has run yet", "Give feedback in the Playground, and then run one."),
    live: true,
  });
  const run = (dry_run) =>
    action(async () => {
      await post("v1/learning/run", { dry_run, wait: false });
      toast("It has started. Its report is below.");
      await reports.reload();
    });
  const tools = [
    h("button", { onclick: run(true) }, "Dry run"),
    h("button.solid", { onclick: run(false) }, "Run a cycle"),
  ];
  return [heading("Learning", LEAD, tools), page, card("Reports", reports)];
}
