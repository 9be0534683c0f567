"""A memory as a Qdrant point, and the filters over such points.

Every search names its `owner`, the tenant index by which Qdrant keeps a user's points together. Each further condition
costs more than the distances do when a user has many memories. So the commonest view, what one reader may see now, adds
a single keyword, `audience`. Rarer conditions share one index, `labels`.
"""

import hashlib
from binascii import a2b_base64, b2a_base64
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime, timedelta
from typing import Any

import numpy as np
from qdrant_client.http import models as m

from stillroom.model.filters import Combination, Comparison
from stillroom.model.owner import Owner
from stillroom.model.view import FIELDS, View
from stillroom.recall.item import Item, Vector
from stillroom.recall.labelling import search_tags
from stillroom.recall.terms import sparse_of

SPARSE = "words"
STANDING_TYPES = frozenset({"profile", "preference", "procedure"})
ITEM_FIELDS = ["record", "arrays"]
_UNLABELLED = ("status", "agent_id", "sessions", "user_id")
"""`audience` and the times stand for the status. The others narrow only lists, which MongoDB answers."""

_KEYWORD, _INTEGER = m.KeywordIndexType.KEYWORD, m.IntegerIndexType.INTEGER
_LOOKUP = m.IntegerIndexParams(type=_INTEGER, lookup=True, range=False, enable_hnsw=False)
_RANGE = m.IntegerIndexParams(type=_INTEGER, lookup=False, range=True, enable_hnsw=False)

INDEXES: dict[str, m.PayloadSchemaParams] = {
    "owner": m.KeywordIndexParams(type=_KEYWORD, is_tenant=True),
    "audience": m.KeywordIndexParams(type=_KEYWORD),
    "tenant": m.KeywordIndexParams(type=_KEYWORD, enable_hnsw=False),
    "labels": m.KeywordIndexParams(type=_KEYWORD, enable_hnsw=False),
    "message": _LOOKUP,
    "follows": _LOOKUP,
    "since": _RANGE,
    "until": _RANGE,
    "standing": m.FloatIndexParams(type=m.FloatIndexType.FLOAT, enable_hnsw=False),
}

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MILLISECOND = timedelta(milliseconds=1)


def point_id(owner: Owner, memory_id: str) -> str:
    """The owner is part of it, so that no id can name another owner's point."""
    digits = hashlib.blake2b(f"{owner.key}{memory_id}".encode(), digest_size=16).hexdigest()
    return f"{digits[:8]}-{digits[8:12]}-{digits[12:16]}-{digits[16:20]}-{digits[20:]}"


def milliseconds(time: datetime) -> int:
    return (time - _EPOCH) // _MILLISECOND


def dense_of(vector: Vector) -> list[float]:
    """Five decimals are about what the index keeps, and less than half the JSON."""
    rounded: list[float] = vector.astype(np.float64).round(5).tolist()
    return rounded


def _links(message_keys: Iterable[str]) -> list[int]:
    """An index of integers is far smaller than one of strings. 48 bits suffice within one owner's messages."""
    return [int.from_bytes(hashlib.blake2b(key.encode(), digest_size=6).digest()) for key in message_keys]


def _label(field: str, value: str | None) -> str:
    if value is None:
        return f"no {field}"
    return value if field in ("reader", "kind", "tags") else f"{field}:{value}"


def point_of(owner: Owner, item: Item, dense_name: str) -> m.PointStruct:
    record = item.record
    [reader] = FIELDS["reader"](record)
    labels = [_label(name, value) for name in FIELDS if name not in _UNLABELLED for value in FIELDS[name](record)]
    payload: dict[str, Any] = {
        "owner": owner.key,
        "tenant": owner.tenant,
        "labels": [*labels, *search_tags(item)],
        "since": milliseconds(record.valid_from),
        "record": record.model_dump_json(exclude_defaults=True),
        "arrays": b2a_base64(item.pack_arrays(), newline=False).decode(),
    }
    if record.status == "active":
        payload["audience"] = f"{owner.key} {reader}"
    if record.valid_to is not None:
        payload["until"] = milliseconds(record.valid_to)
    if record.kind == "episode" and not record.passage:  # a turn's opening passage stands for it as a neighbour
        payload["message"] = _links(record.messages)
        payload["follows"] = _links(record.follows)
    elif record.kind == "fact" and (record.type in STANDING_TYPES or record.constraint):
        payload["standing"] = record.importance
    indices, values = sparse_of(item.terms)
    vector: dict[str, Any] = {dense_name: dense_of(item.vector), SPARSE: m.SparseVector(indices=indices, values=values)}
    return m.PointStruct.model_construct(id=point_id(owner, record.id), vector=vector, payload=payload)


def items_of(points: Iterable[m.Record | m.ScoredPoint]) -> list[Item]:
    return [Item.unpack(a2b_base64(payload["arrays"]), payload["record"]) for p in points if (payload := p.payload)]


def _among(key: str, values: list[str] | list[int]) -> m.FieldCondition:
    return m.FieldCondition(
        key=key, match=m.MatchValue(value=values[0]) if len(values) == 1 else m.MatchAny(any=values)
    )


def of_owner(owner: Owner) -> m.Filter:
    return m.Filter(must=[_among("owner", [owner.key])])


def of_tenant(tenant: str) -> m.Filter:
    return m.Filter(must=[_among("tenant", [tenant])])


def _ids(owners: Sequence[Owner], memory_ids: Iterable[str]) -> list[m.Condition]:
    ids: list[m.ExtendedPointId] = [point_id(owner, memory_id) for memory_id in memory_ids for owner in owners]
    return [m.HasIdCondition.model_construct(has_id=ids)] if ids else []


def older(owner: Owner, since: int, but: Iterable[str]) -> m.Filter:
    bound = m.FieldCondition(key="since", range=m.Range(lte=since))
    return m.Filter(must=[_among("owner", [owner.key]), bound], must_not=_ids([owner], but))


def _on_metadata(where: Comparison | Combination, view: View) -> m.Condition:
    if isinstance(where, Comparison):
        return _among("labels", view.tags_for(where) or [_label("tags", None)])
    clause = {"and": "must", "or": "should", "not": "must_not"}[where.operator]
    return m.Filter.model_validate({clause: [_on_metadata(part, view) for part in where.parts]})


def _conditions(view: View) -> tuple[list[m.Condition], list[m.Condition]]:
    labels = [(name, [_label(name, v) for v in values]) for name, values in view.conditions if name not in _UNLABELLED]
    must: list[m.Condition] = [_among("labels", values) for name, values in labels if view.as_of or name != "reader"]
    must.append(_among("owner", [owner.key for owner in view.owners]))
    if view.after or view.before:
        span = m.Range(gte=view.after and milliseconds(view.after), lte=view.before and milliseconds(view.before))
        must.append(m.FieldCondition(key="since", range=span))
    if view.where and not view.needs_stored_metadata:
        must.append(_on_metadata(view.where, view))
    if view.as_of is None:
        audiences = [f"{owner.key} {reader}" for owner in view.owners for reader in dict(labels)["reader"]]
        return [_among("audience", audiences), *must], []
    moment = milliseconds(view.as_of)
    must.append(m.FieldCondition(key="since", range=m.Range(lte=moment)))
    return must, [m.FieldCondition(key="until", range=m.Range(lt=moment))]


def visible(view: View, but_type: str | None = None) -> m.Filter:
    """`View.admits` for a recall, but for times within a millisecond of its bounds and for what has just expired."""
    must, must_not = _conditions(view)
    must_not += [_among("labels", [_label("type", but_type)])] if but_type else []
    return m.Filter(must=must, must_not=must_not or None)


def without(where: m.Filter, tags: Iterable[str]) -> m.Filter:
    return m.Filter(must=[where], must_not=[_among("labels", sorted(tags))])


def narrowed(where: m.Filter, tags: Sequence[str], since: datetime | None, until: datetime | None) -> m.Filter:
    """Those of a filter's points that have any of the tags and were said in a span of time."""
    must: list[m.Condition] = [where, *([_among("labels", list(tags))] if tags else [])]
    if since or until:
        span = m.Range(gte=since and milliseconds(since), lte=until and milliseconds(until))
        must.append(m.FieldCondition(key="since", range=span))
    return m.Filter(must=must) if len(must) > 1 else where


def beside(view: View, hits: Sequence[Item], skip_ids: Iterable[str]) -> m.Filter | None:
    """Episodes of the turns before and after a hit, and of a fact's own turn. None when there can be none."""
    before = _links({key for hit in hits for key in hit.record.follows or hit.record.messages[:1]})
    own = _links({key for hit in hits for key in hit.record.messages})
    should: list[m.Condition] = [_among(key, links) for key, links in (("message", before), ("follows", own)) if links]
    if not should:
        return None
    must, must_not = _conditions(view)
    return m.Filter(must=must, should=should, must_not=must_not + _ids(view.owners, skip_ids) or None)
