"""A learning report as text."""

import textwrap

from stillroom.model.learning import Model, Report
from stillroom_cli.common import count, table

_FIGURES = {
    "ranker": {"quality": "nDCG@10", "errors": "useless first", "benchmark": "benchmark recall@3"},
    "router": {"quality": "accuracy", "errors": "repeated failures", "benchmark": "benchmark accuracy"},
}


def report_text(report: Report) -> str:
    sections = [f"{model.title()}\n{textwrap.indent(_section(report, model), '  ')}" for model in report.decision]
    return "\n\n".join([f"Summary\n  {report.summary}", *sections, f"Report {report.id}"])


def _section(report: Report, model: Model) -> str:
    evidence, decision = report.evidence[model], report.decision[model]
    lines = [f"Evidence: {count(evidence.new_examples, 'new example')}"]
    if model in report.challenger:
        lines[0] += f"; {evidence.replayed} replayed, of {count(evidence.users, 'user')}"
        lines[0] += "" if evidence.split == "none" else f", held out by {evidence.split}"
        lines += ["", _figures(report, model), ""]
        if changes := report.differences[model].weights:
            lines.append("Largest changes: " + ", ".join(f"{name} {change:+.2f}" for name, change in changes.items()))
        lines += [f"{'pass' if check.passed else 'FAIL'}  {check.reason}" for check in decision.checks]
    told = {check.reason for check in decision.checks} if model in report.challenger else set()
    reasons = [reason for reason in decision.reasons if reason not in told]
    lines.append(" ".join([f"Decision: {'promoted' if decision.promoted else 'not promoted'}.", *reasons]))
    return "\n".join(lines)


def _figures(report: Report, model: Model) -> str:
    before, after, change = report.baseline[model], report.challenger[model], report.differences[model]
    rows = [
        [label, f"{getattr(before, name):.3f}", f"{getattr(after, name):.3f}", f"{getattr(change, name):+.3f}"]
        for name, label in (_FIGURES[model] | {"latency_ms": "latency, ms"}).items()
    ]
    return table(["", "BASELINE", "CHALLENGER", "DIFFERENCE"], [["version", before.version, after.version, ""], *rows])
