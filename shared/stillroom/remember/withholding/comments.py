"""Clauses that say nothing without their neighbour: remarks on a forgotten statement, and reasons for a request."""

from collections.abc import Sequence

from stillroom.grouping import grouped
from stillroom.remember.withholding import languages
from stillroom.remember.withholding.clauses import denies, keys_of, people_in
from stillroom.remember.withholding.gists import is_name
from stillroom.remember.withholding.requests import LIKELY, SENSITIVE, SURE, ForgetRequest
from stillroom.remember.withholding.said import SaidClause, shared_topic
from stillroom.remember.withholding.wording import pattern

_KNOWING = pattern(r"\b(?:kn[oe]ws?|idea|clue|told|tell\w*|(?:un)?aware|f(?:ou|i)nds?\ out|secret|hid\w*|suspects?)\b")
_OF_NO_MATTER = keys_of("anyone anybody nobody soul one else yet family work home people everyone half full extent bad")
_DEVICE = (
    r"(?:laptop|computer|pc|mac\w*|tablet|ipad|phone|device|machine|account|acct?|login|browser|screen|app|chats?)"
)
_EXPOSED = pattern(
    rf"""\b(?:us(?:es?|ing)|shar(?:es?|ing)|borrow\w*|reads?|checks?|sees?|access|go(?:es)?\ (?:through|on)|gets?\ on
        |looks?\ at|logs?\ in\w*|monitors?)\ (?:to\ )?
        (?:(?:this|these|the\ same)\ (?:\w+\ )?{_DEVICE}|(?:this|these)\W*$)
      | \b(?:uses|borrows|reads|checks|sees|access\ to|goes\ through|monitors|shares?)\ (?:my|the|a|our)\ {_DEVICE}
      | \b(?:shared|(?:this\ is|i'm\ on)\ (?:a|my|the)\ (?:work|family|public|\w+'s))\ {_DEVICE}
      | \b(?:don't|do\ not|wouldn't)\ want\ (?:it|that|this)\ (?:to\ )?(?:com|show|pop|turn|get|be|br)\w*
      | \b(?:it|that|this)(?:'s|\ is|\ was)\ (?:\w+\ ){{0,3}}(?:personal|private|embarrassing|sensitive)\W*$
      | ^(?>.*?\b(?:want|might|could|may|case|if|can|will|before)\b).*
        \b(?:(?:see|read|find)\w*\ (?:it|this|that|out)|(?:to\ (?:know|see)|knowing))\W*$"""
)
_BECAUSE = pattern(r"^\W*(?:because|since|as|cos|coz|cause|bc|in\ case)\b")
_OF_IT = pattern(r"^\W*(?:(?:and|but|so|because|since|as)\ )?(?:it|that|this|which)(?:'s|'ll)?\b")
_OF_THEM = pattern(r"^\W*(?:(?:and|but|so|because)\ )?(?:s?he(?:'s)?|his|her)\b")
_DEPENDS = pattern(r"^\W*(?:(?:mostly|mainly|partly|all)\ (?:from|on|for)|from|(?:because\ of|due\ to|thanks\ to))\b")
_MENTIONS_IT = pattern(r"\b(?:it|that|this)\b")
_OWN_NEWS = pattern(r"^\W*\w+\ (?:i|we)(?:'m|'ve|'re)?\b")


def remarks_on(chosen: Sequence[SaidClause], said: Sequence[SaidClause]) -> list[SaidClause]:
    """ "My wife doesn't know", "it's about 9,000 in all" and "I'm so ashamed", in the same turn or opening the next."""
    gone, found = {one.place for one in chosen if not one.value}, []
    for session in grouped(said, lambda one: one.message.session_key).values():
        turns = {one.message.key for one in session if one.place in gone}
        subject: SaidClause | None = None
        for one in session:
            if one.place in gone:
                subject = one
            elif ((subject or one.message.key in turns) and _is_about_who_knows(one)) or (
                subject and one.message is subject.message and _goes_on(one, subject)
            ):
                found.append(one)
            else:
                subject = None
    return found


def _is_about_who_knows(one: SaidClause) -> bool:
    """Whether it says who knows or was told, and not what."""
    text = one.clause.text
    if not (verb := _KNOWING.search(text)) or one.is_question:
        return False
    names = {word.key for word in one.clause.words if is_name(word, one.clause)} if verb[0][0] == "t" else set()
    what = keys_of(_KNOWING.sub("", text[verb.end() :])) - people_in(text) - names - _OF_NO_MATTER
    return not what and (denies(text) or len(one.clause.keys) <= 4)


def _goes_on(one: SaidClause, subject: SaidClause) -> bool:
    if one.is_question or languages.SPEAKER.search(one.clause.text):
        return False
    if _DEPENDS.match(one.clause.text) and one.sentence == subject.sentence:
        return True
    if _OF_IT.match(one.clause.text):
        topics = set(one.labels.topics) - {"mind"}
        return one.labels.worth < SURE or not topics or not topics.isdisjoint(subject.labels.topics)
    if _OF_THEM.match(one.clause.text):
        return bool(people_in(subject.clause.text))
    return _is_a_feeling(one) or _is_a_detail(one, subject) or _is_its_sequel(one, subject)


def _is_its_sequel(one: SaidClause, subject: SaidClause) -> bool:
    """ "I had a seizure and spent the night in hospital" is one story."""
    joined = one.sentence == subject.sentence and one.clause.text.startswith("and ") and not one.clause.of_speaker
    return joined and one.labels["vital"] < SURE and shared_topic(one.labels, subject.labels, SENSITIVE) >= LIKELY


def _is_a_detail(one: SaidClause, subject: SaidClause) -> bool:
    """ "Due in March" and "and I'm on infliximab" open no topic of their own."""
    if set(one.labels.topics) - {"schedule"} or people_in(one.clause.text) or one.labels["task"] >= SURE:
        return False
    if one.clause.of_speaker:
        return one.sentence == subject.sentence and one.labels.worth < SURE
    return max(len(one.clause.text.split()), len(one.clause.keys)) <= 4


def _is_a_feeling(one: SaidClause) -> bool:
    if people_in(one.clause.text) or _has_a_value(one) or one.labels["task"] >= SURE:
        return False
    if _MENTIONS_IT.search(one.clause.text):
        return len(one.clause.keys) <= 1 or (len(one.clause.keys) <= 3 and one.labels.worth < SURE)
    return len(one.clause.keys) <= 2 and one.labels["idle"] >= SURE


def _has_a_value(one: SaidClause) -> bool:
    return any(is_name(word, one.clause) or word.text[0].isdigit() for word in one.clause.words)


def reasons_for(request: ForgetRequest, turn: Sequence[SaidClause]) -> list[SaidClause]:
    """The clauses that say why the user asks. News is no mere reason: "forget Leeds, because I moved to York"."""
    found = [one for one in turn if _EXPOSED.search(one.clause.text) and not one.is_question]
    if request.private:  # whatever else comes with it is the secret
        return found
    for one in (one for one in turn if one.clause.span > request.asking[0] and one not in found):
        text = one.clause.text
        news = one.labels.worth >= SURE and (_has_a_value(one) or bool(_OWN_NEWS.match(text)))
        explains = _BECAUSE.match(text) or (_OF_IT.match(text) and (one.sentence == request.sentence))
        if one.is_question or news or not (explains or _is_about_who_knows(one) or _is_a_feeling(one)):
            break
        found.append(one)
    return found
