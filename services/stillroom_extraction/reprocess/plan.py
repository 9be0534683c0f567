"""What to change for one message, given what is stored and what is read today. No I/O."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from stillroom.heads.words import Vocabulary
from stillroom.model.claims import Assertion
from stillroom.model.memories import MemoryRecord
from stillroom.model.messages import StoredMessage
from stillroom.model.withholdings import Withholding
from stillroom.remember.withholding.clauses import keys_of, outside
from stillroom.remember.withholding.facts import withholding_of
from stillroom.remember.withholding.veil import passage_of, span_of


@dataclass
class FactPlan:
    kept: list[Assertion] = field(default_factory=list)
    added: list[Assertion] = field(default_factory=list)
    replaced: list[tuple[Assertion, Assertion]] = field(default_factory=list)
    removed: list[Assertion] = field(default_factory=list)
    withholdings: list[Withholding] = field(default_factory=list)


def plan_facts(
    message: StoredMessage,
    old: Sequence[Assertion],
    new: Sequence[Assertion],
    is_owners: Callable[[Assertion], bool],
    is_spared: Callable[[Assertion], bool],
) -> FactPlan:
    """What the owner has edited or judged stays, as does what is spared. Nothing new is put in their place."""
    plan, read = FactPlan(), {assertion.id: assertion for assertion in new}
    owners = [assertion for assertion in old if is_owners(assertion)]
    # Where today's reading agrees with a claim whose maker is unknown, nothing is lost by taking today's.
    spared = [a for a in old if a not in owners and is_spared(a) and (a.claim.by_llm or a.id not in read)]
    plan.kept = [*owners, *spared]
    others = {assertion.id: assertion for assertion in old if assertion not in plan.kept}
    for assertion in read.values():
        if any(_says_the_same(assertion, kept, message) for kept in owners):
            continue
        if assertion.id not in others and any(_overlap(assertion, kept, message) for kept in spared):
            continue
        if before := next((one for one in old if _says_the_same(assertion, one, message)), None):
            assertion = assertion.model_copy(update={"verdict": before.verdict})
        if (stored := others.pop(assertion.id, None)) is None:
            plan.added.append(assertion)
        elif stored != assertion:
            plan.replaced.append((stored, assertion))
    plan.removed = list(others.values())
    return plan


def keep_deleted(
    plan: FactPlan,
    message: StoredMessage,
    old: Sequence[Assertion],
    withdrawn: Mapping[str, str],
    vocabulary: Vocabulary,
    *,
    episodes: bool,
) -> None:
    """Turns deletes of format 1 into withholdings. `withdrawn` holds all that is left of them: slots, by id.

    Where those do not show which claim was meant, all that is new in the message counts as deleted.
    """
    unknown = [new for new in plan.added if not any(_says_the_same(new, one, message) for one in old)]
    matched = [new for new in plan.added if new.id in withdrawn or (new in unknown and new.slot in withdrawn.values())]
    deleted = matched if set(withdrawn.values()) <= {new.slot for new in matched} else [*matched, *unknown]
    plan.added = [new for new in plan.added if new not in deleted]
    beside = [*plan.kept, *plan.added, *(new for _, new in plan.replaced), *(a for a in old if a not in plan.removed)]
    for assertion in {new.id: new for new in deleted}.values():
        withholding = withholding_of("deleted", [assertion], beside, {message.key: message}, vocabulary)
        certain = assertion in matched or len(unknown) <= len(withdrawn)
        if not certain:
            withholding.gists = []
        if not (certain and episodes):
            withholding.kinds = ["fact"]
        plan.withholdings.append(withholding)


def keep_passages_deleted(
    plan: FactPlan, message: StoredMessage, old: Sequence[Assertion], episodes: Sequence[MemoryRecord]
) -> None:
    """For a message that has lost an episode. An imported one may show no other sign of a fact that was deleted."""
    left = sorted(span for episode in episodes if (span := passage_of(episode, message)))

    def is_safe(new: Assertion) -> bool:
        span = span_of(new.claim.quote, message.text)
        return bool(span and len(outside(span, left)) > 1) or any(_says_the_same(new, one, message) for one in old)

    plan.added = [new for new in plan.added if is_safe(new)]


def _overlap(one: Assertion, other: Assertion, message: StoredMessage) -> bool:
    first, second = (span_of(assertion.claim.quote, message.text) for assertion in (one, other))
    return bool(first and second and len(outside(first, [second])) > 1)


def _says_the_same(new: Assertion, old: Assertion, message: StoredMessage) -> bool:
    if new.id == old.id:
        return True
    if not _overlap(new, old, message):
        return False
    said = keys_of(f"{new.claim.quote}\n{old.claim.quote}")
    ours, theirs, value = keys_of(new.claim.text) & said, keys_of(old.claim.text) & said, keys_of(old.claim.value)
    return (
        bool(value and value <= ours) or 2 * len(ours & theirs) > min(len(ours), len(theirs)) or not (ours and theirs)
    )
