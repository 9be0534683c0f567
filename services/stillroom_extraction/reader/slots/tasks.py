"""What someone decided, means to do or did. A plan and its deed share a slot, so that the deed closes the to-do."""

from dataclasses import replace

from stillroom.model.memories import FactType
from stillroom.remember.predicates import about
from stillroom_extraction.reader.phrases import Phrase, after, beyond, key, leading, starts
from stillroom_extraction.reader.slots.alternatives import tool_kind
from stillroom_extraction.reader.slots.likes_and_uses import in_use
from stillroom_extraction.reader.slots.slot import Slot
from stillroom_extraction.reader.statement import Statement

_ADOPTING = ("use", "go", "stick", "switch", "adopt", "settle", "move", "migrate")


def _task(s: Statement, type: FactType, verb: str, phrase: Phrase) -> Slot | None:
    thing = leading(phrase)
    value, detail = f"{verb} {key(thing or phrase)}".strip(), beyond(phrase, thing) if thing else ""
    return Slot(about("task", value), value, type, negated=s.negated, detail=detail) if key(phrase) else None


def decision(s: Statement) -> Slot | None:
    went_with = s.verb == "go" and starts(s.body, "with") and not starts(s.body[1:], "my")
    if not s.happened or s.negated or not (went_with or s.verb in ("decide", "choose", "opt", "agree", "settle")):
        return None
    choice = s.body[2:] if starts(s.body, "to") and starts(s.body[1:], *_ADOPTING) else s.body
    choice = leading(choice[1:] if starts(choice, "with", "on", "to", "for") else choice)
    if tool_kind(key(choice)) and not s.says("not"):
        replaces = bool(after(s.body, "for")) or s.changed or s.says("switch", "move", "migrate")
        return replace(in_use(s, choice, replaces), type="decision")
    value = key(s.body)
    return Slot(about("decided", value), value, "decision", negated=starts(s.body, "not")) if value else None


def intention(s: Statement) -> Slot | None:
    if s.verb in ("train", "save", "prepare", "study", "apply") and s.tense == "ongoing" and after(s.body, "for"):
        return _task(s, "goal", s.verb, after(s.body, "for"))
    if s.tense in ("must", "future"):
        return _task(s, "todo" if s.tense == "must" or s.when else "goal", s.verb, s.body)
    if s.tense not in ("present", "ongoing", "would") or not starts(s.body, "to") or len(s.body) < 2:
        return None
    obliged = s.verb in ("need", "have") and s.tense == "present"
    if obliged or s.verb in ("want", "hope", "plan", "aim", "intend") or (s.tense == "would" and s.verb != "prefer"):
        return _task(s, "todo" if obliged else "goal", s.body[1].lemma, s.body[2:])
    return None


def deed(s: Statement) -> Slot | None:
    done = s.happened and not s.negated and not s.holds and s.verb not in ("be", "have")
    return _task(s, "event", s.verb, s.body) if done else None
