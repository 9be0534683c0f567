"""From a user's request to the withholding that carries it out."""

from collections.abc import Iterable, Sequence

from stillroom.model.claims import AskedToForget
from stillroom.model.fields import digest
from stillroom.model.memories import PERSONAL_TYPES
from stillroom.model.messages import StoredMessage
from stillroom.model.withholdings import Gist, Place, Withholding
from stillroom.remember.withholding import comments, related
from stillroom.remember.withholding.clauses import Span, keys_of, merged, outside
from stillroom.remember.withholding.echoes import with_echoes
from stillroom.remember.withholding.gists import Clause, gist_of, is_fragment, repeats
from stillroom.remember.withholding.meaning import Meant, apart_from, lies_in, meant_by
from stillroom.remember.withholding.medicines import its_doses
from stillroom.remember.withholding.requests import SURE, ClauseClassifier, ForgetRequest
from stillroom.remember.withholding.said import SaidClause, read_clauses
from stillroom.remember.withholding.targets import subject_keys
from stillroom.remember.withholding.veil import last_echo, place_in, span_of, speaker_of

TURNS_SEARCHED = 5000
"""How many of a user's messages before a request are searched for what it names."""


def forgetting_id(request: StoredMessage) -> str:
    return digest("forgetting", request.session_id, request.id, request.order)


def is_unresolved(forgetting: Withholding | None) -> bool:
    """Whether the heads missed a request or what it means, so that an LLM's reading of it is needed."""
    return forgetting is None or (forgetting.waits_for == "earlier" and not forgetting.undone)


def may_mean(forgetting: Withholding, turn: StoredMessage) -> bool:
    """Whether a user's turn that has only now arrived may be what the request was about."""
    request = next((place for place in forgetting.places if place.asks), None)
    if request is None or forgetting.undone or request.message == turn.key:
        return False
    if turn.order > request.order:
        return forgetting.waits_for == "next" and turn.session_key == request.session
    nearer = min((place.order for place in forgetting.places if not place.asks), default="") < turn.order
    return forgetting.waits_for == "earlier" or (nearer and turn.session_key == request.session)


def may_echo(forgetting: Withholding, turn: StoredMessage) -> bool:
    """Whether an assistant's turn that has only now arrived may give away what was forgotten."""
    told = [place for place in forgetting.places if not place.asks and place.order < turn.order]
    if forgetting.undone or not (told or forgetting.everything):
        return False
    last = any(place.order == forgetting.until and place.session == turn.session_key for place in forgetting.places)
    return turn.order < forgetting.until or (last and turn.order <= last_echo(forgetting))


async def forgetting_of(
    message: StoredMessage,
    requests: Sequence[ForgetRequest],
    history: Sequence[StoredMessage],
    reader: ClauseClassifier,
) -> Withholding | None:
    """`history` holds the owner's turns before the message and a few after it, oldest first.

    None if the requests turn out to be about the assistant's work.
    """
    turns = [turn for turn in _with(message, history) if turn.memorable and turn.visible_to(message.agent_id)]
    earlier = [turn for turn in turns if turn.order < message.order]
    own = [
        turn
        for turn in earlier
        if turn.role == "user" and speaker_of(turn) in (None, speaker_of(message) or speaker_of(turn))
    ]
    following = [
        t for t in turns if t.order > message.order and t.session_key == message.session_key and t.role == "user"
    ]
    asking = merged(message.text, (span for request in requests for span in request.asking))
    wanted = subject_keys(message.text[:2000])
    said = await read_clauses([*own, message, *following[:1]], reader, wanted)
    said = [one for one in said if _in_scope(one, message) and not lies_in(one, message, asking)]
    here = [one for one in said if one.message is message]
    reasons = [one.clause.span for request in requests for one in comments.reasons_for(request, here)]
    said = apart_from(said, sorted(reasons), message)
    found = [await meant_by(message, request, asking, said, earlier, reader) for request in requests]
    if not (meant := [one for one in found if one]):
        return None
    asking = merged(message.text, [*asking, *reasons, *(span for one in meant for span in one.asking)])
    chosen = {one.place: one for each in meant for one in each.said if not lies_in(one, message, asking)}
    return await with_echoes(_withholding(message, asking, meant, list(chosen.values()), said, reader), turns, reader)


async def forgetting_as_reported(
    message: StoredMessage, reports: Sequence[AskedToForget], history: Sequence[StoredMessage], reader: ClauseClassifier
) -> Withholding:
    """For a request that an LLM found, and whose meaning it has named."""
    quotes = [(message.session_id, turn, words, words) for report in reports for turn, words in report.passages]
    quotes += [(s.session_id, s.message_id, s.quote, f.text) for r in reports for f in r.facts for s in f.sources]
    turns = [turn for turn in history if turn.order < message.order and turn.visible_to(message.agent_id)]
    wanted = keys_of(" ".join(quote for _, _, quote, _ in quotes))
    said = await read_clauses([*(t for t in turns if t.role == "user" and t.memorable), message], reader, wanted)
    asking = merged(message.text, filter(None, (span_of(report.quote, message.text) for report in reports)))
    chosen = [one for one in said if lies_in(one, message, asking) and one.labels.worth >= SURE]
    for session_id, message_id, quote, statement in quotes:
        turn = [one for one in said if (one.message.session_id, one.message.id) == (session_id, message_id)]
        span = span_of(quote, turn[0].message.text) if turn else None
        within = [one for one in turn if span and len(outside(one.clause.span, [span])) > 1]
        chosen += [one for one in within if one.clause.keys & keys_of(statement)] or within
    found = _withholding(message, asking, [], chosen, said, reader).model_copy(update={"waits_for": None})
    return await with_echoes(found, _with(message, history), reader)


def _with(message: StoredMessage, history: Sequence[StoredMessage]) -> list[StoredMessage]:
    return sorted([message, *(turn for turn in history if turn.key != message.key)], key=lambda turn: turn.order)


def _in_scope(one: SaidClause, request: StoredMessage) -> bool:
    same = request.project is None or one.message.project in (None, request.project)
    return same or one.labels.type in PERSONAL_TYPES


def _gist(one: SaidClause, reader: ClauseClassifier) -> Gist | None:
    if not one.value:
        return None if is_fragment(one.clause) else gist_of(one.clause, reader.heads.vocabulary)
    value = {key for start, end in one.value for key in keys_of(one.message.text[start:end])}
    if not any(end - start > 3 for start, end in one.value):  # a small number turns up by chance
        return gist_of(one.clause, reader.heads.vocabulary, value=value)
    gist = gist_of(one.clause, reader.heads.vocabulary, value, value)
    return gist and gist.model_copy(update={"people": None})


def _around(place: Place, spared: Iterable[SaidClause]) -> list[Place]:
    spans = sorted(one.clause.span for one in spared if one.message.key == place.message)
    left = outside((place.start, place.end), spans)
    return [place.model_copy(update={"start": start, "end": end}) for start, end in left if start < end]


def _withholding(
    message: StoredMessage,
    asking: Sequence[Span],
    meant: Sequence[Meant],
    chosen: Sequence[SaidClause],
    said: Sequence[SaidClause],
    reader: ClauseClassifier,
) -> Withholding:
    spared = {one.place: one for each in meant for one in each.spared}
    chosen, said = ([one for one in some if one.place not in spared] for some in (chosen, said))
    taken = {one.place: one for one in chosen}
    until = max(turn.order for turn in (message, *(one.message for one in chosen)))
    said = [one for one in said if one.message.order <= until]
    for one in chosen:
        gist = _gist(one, reader) if not one.value else None
        more = [*(related.said_otherwise(one, gist, said) if gist else ()), *related.revised_by(one, said, reader)]
        more += [dose for other in (one, *more) for dose in its_doses(other, said, reader)]
        taken = {other.place: other for other in more} | taken
    gists = [
        _gist(one, reader) or (len(taken) == 1 and gist_of(one.clause, reader.heads.vocabulary))
        for one in taken.values()
    ]
    # The request's own words find what arrives late, and the reply that says what it will forget.
    if not any(one.value for one in chosen):
        for name in (name for each in meant for name in each.subjects):
            clause = Clause.at(name, (0, len(name)))
            gist = gist_of(clause, reader.heads.vocabulary, subject_keys(name))
            gists.append(gist and gist.model_copy(update={"denies": False}))
    places = [place_in(message, span, asks=True) for span in asking]
    places += [
        place_in(one.message, span) for _, one in sorted(taken.items()) for span in one.value or [one.clause.span]
    ]
    places += [place_in(one.message, one.clause.span) for one in comments.remarks_on(list(taken.values()), said)]
    places += [part for each in meant for place in each.wholly for part in _around(place, spared.values())]
    harmless = [gist for gist in gists if gist and not any(repeats(one.clause, gist) for one in spared.values())]
    personal = not chosen or any(one.labels.type in PERSONAL_TYPES for one in chosen)
    everything = any(each.everything for each in meant)
    return Withholding(
        id=forgetting_id(message),
        tenant=message.tenant,
        user_id=message.user_id,
        space=message.space,
        reason="forgotten",
        at=message.created_at,
        until=until,
        places=places,
        gists=list({gist.model_dump_json(): gist for gist in harmless}.values()),
        everything=everything,
        project=None if personal else message.project,
        audiences=list(dict.fromkeys([None, message.agent_id])),
        speaker=speaker_of(message),
        waits_for=None if chosen or everything else "next" if any(each.looks_ahead for each in meant) else "earlier",
    )
