"""A report's decisions and summary, in words."""

from stillroom.learning.cycle.contests import Contest
from stillroom.model.learning import Check, Decision, Model, Report

OVERTAKEN = "The active version changed while this cycle ran, so its comparison no longer holds."
REPLAY = "A replay changes nothing. A learned version may have been trained on this evidence, which flatters it."


def decision(checks: list[Check], contest: Contest, *, dry_run: bool) -> Decision:
    reasons = [check.reason for check in checks if not check.passed]
    if contest.trial is None and not reasons:
        reasons.append("No new example says what would have been right.")
    promoted = not reasons and not dry_run
    if not reasons:
        reasons.append("It passed every check" + (", but this is a dry run." if dry_run else "."))
    return Decision(promoted=promoted, reasons=reasons + ([contest.remark] if contest.remark else []), checks=checks)


def summary(report: Report) -> str:
    return " ".join(_sentence(report, model) for model in report.decision)


def _sentence(report: Report, model: Model) -> str:
    decided = report.decision[model]
    if report.kind == "run" and not decided.promoted:
        return f"The {model} stays as it is. {decided.reasons[0]}"
    before, after, replayed = report.baseline[model], report.challenger[model], report.evidence[model].replayed
    if report.kind == "run":
        return f"Promoted {after.version}: quality {before.quality:.3f} to {after.quality:.3f} on {replayed} examples."
    if not replayed:
        return f"There is no evidence to replay for the {model}."
    return (
        f"On {replayed} examples {after.version} scores {after.quality:.3f}, and {before.version} {before.quality:.3f}."
    )
