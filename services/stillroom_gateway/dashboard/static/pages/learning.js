// Learning: what is serving, every version with rollback, and the reports of each cycle.

import { get, post, runsTenant } from "../api.js";
import { h } from "../dom.js";
import { count, number, sentence, signed, when } from "../format.js";
import { action, ask, toast } from "../parts/actions.js";
import { badge, card, empty, heading, loaded, table } from "../parts/layout.js";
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
    h("li", passed ? badge("passed", "good") : badge("not met", "warn"), h("span", reason));
  const reasons = decision?.checks.length
    ? decision.checks.map(check)
    : decision?.reasons.map((reason) => h("li.muted", reason));
  return h(
    "section.findings",
    h("h3", sentence(model)),
    h(".split", h("ul.reasons", reasons), differences && table(columns(), Object.entries(FIGURES).map(row))),
  );
}

function reportRow(report, place) {
  const summary = h(
    "summary",
    outcome(report),
    h("span", report.summary),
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
      const text = `Every gateway will use it as the ${model} within seconds. All versions are kept, so you can switch again.`;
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

  const page = loaded(async () => {
    const [status, { versions }] = await Promise.all([get("v1/learning"), get("v1/learning/versions")]);
    const reports = pager({
      path: "v1/learning/reports",
      name: "reports",
      size: 10,
      draw: (found) => found.map(reportRow),
      nothing: empty(
        "learning",
        "No cycle has run yet",
        "Give feedback in the Playground or with `POST /v1/feedback`, then run one.",
      ),
    });
    const rows = versions.map((version) => versionRow(version, status));
    const idle =
      !status.workers &&
      h("p.refusal", "No learning worker is running. Start one with ", h("code", "stillroom serve learning"), ".");
    return h(
      ".stack",
      idle,
      h(
        ".split",
        Object.keys(status.active).map((model) => serving(status, model)),
      ),
      card("Versions", h(".versions", table(["Version", "Made from", "Created", ""], rows))),
      card("Reports", reports),
    );
  });

  const run = (dry_run) =>
    action(async () => {
      toast("Training and replaying…");
      toast((await post("v1/learning/run", { dry_run })).summary);
      await page.reload();
    });
  const tools = [
    h("button", { onclick: run(true) }, "Dry run"),
    h("button.solid", { onclick: run(false) }, "Run a cycle"),
  ];
  return [heading("Learning", LEAD, tools), page];
}
