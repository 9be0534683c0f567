"""Qdrant's JSON as Edge's objects, and back. What is not understood is refused, never ignored."""

from collections.abc import Callable
from typing import Any

import qdrant_edge as edge

Json = dict[str, Any]


class Unsupported(Exception):
    def __init__(self, status: int, reason: str) -> None:
        super().__init__(reason)
        self.status = status


def unsupported(what: str) -> Unsupported:
    return Unsupported(
        400, f"The local Qdrant does not support {what}. Set STILLROOM_QDRANT_URL to use a Qdrant server."
    )


def only(value: object, *known: str) -> Json:
    """An object's fields, but for those that are null."""
    if not isinstance(value, dict):
        raise Unsupported(400, f"Expected a JSON object with any of: {', '.join(known)}.")
    given = {key: field for key, field in value.items() if field is not None}
    for key in given:
        if key not in known:
            raise unsupported(f"the field {key[:40]!r} here")
    return given


def _listed(value: object) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _chosen(options: dict[str, Any], name: str, what: str) -> Any:
    if name not in options:
        raise unsupported(f"this {what}; it has {', '.join(options)}")
    return options[name]


def _condition(body: Json) -> Any:
    if "has_id" in body:
        return edge.HasIdCondition(set(only(body, "has_id")["has_id"]))
    if "key" not in body:
        return filter_of(body)
    body = only(body, "key", "match", "range")
    match: edge.MatchValue | edge.MatchAny | None = None
    if "match" in body:
        values = only(body["match"], "value", "any")
        match = edge.MatchValue(values["value"]) if "value" in values else edge.MatchAny(values["any"])
    bounds = edge.RangeFloat(**only(body["range"], "gt", "gte", "lt", "lte")) if "range" in body else None
    if match is None and bounds is None:
        raise unsupported("a condition with neither a match nor a range")
    return edge.FieldCondition(body["key"], match, bounds)


def filter_of(body: Json | None) -> edge.Filter | None:
    if body is None:
        return None
    clauses = only(body, "must", "should", "must_not")
    conditions: Json = {name: [_condition(each) for each in _listed(value)] or None for name, value in clauses.items()}
    return edge.Filter(**conditions)


def _vector(body: Any) -> Any:
    if isinstance(body, list):
        return body
    sparse = only(body, "indices", "values")
    indices, values = sparse["indices"], sparse["values"]
    if not len(indices) == len(set(indices)) == len(values):  # Edge takes these on trust.
        raise Unsupported(400, "Wrong input: a sparse vector needs distinct indices, and one value for each.")
    return edge.SparseVector(indices, values)


def point_of(body: Json) -> edge.Point:
    body = only(body, "id", "vector", "payload")
    if not isinstance(body["vector"], dict):
        raise unsupported("vectors with no name")
    return edge.Point(body["id"], {name: _vector(each) for name, each in body["vector"].items()}, body.get("payload"))


def _scoring(body: Json) -> Any:
    bare = isinstance(body["query"], list) or "indices" in body["query"]
    query = {"nearest": body["query"]} if bare else only(body["query"], "nearest", "fusion")
    if "fusion" in query:
        return _chosen({"rrf": edge.Fusion.Rrf(2)}, query["fusion"], "fusion")
    return edge.Query.Nearest(_vector(query["nearest"]), body.get("using"))


def _prefetch(body: Json) -> edge.Prefetch:
    body = only(body, "query", "using", "filter", "limit")
    return edge.Prefetch(body.get("limit", 10), _scoring(body), filter=filter_of(body.get("filter")))


def query_of(body: Json) -> edge.QueryRequest:
    body = only(body, "query", "using", "prefetch", "filter", "limit", "offset", "with_payload", "with_vector")
    return edge.QueryRequest(
        limit=body.get("limit", 10),
        offset=body.get("offset"),
        query=_scoring(body),
        prefetches=[_prefetch(each) for each in _listed(body.get("prefetch", []))],
        filter=filter_of(body.get("filter")),
        with_payload=body.get("with_payload", False),
        with_vector=body.get("with_vector", False),
    )


def scroll_of(body: Json) -> edge.ScrollRequest:
    body = only(body, "offset", "limit", "filter", "order_by", "with_payload", "with_vector")
    order = None
    if (by := body.get("order_by")) is not None:
        by = {"key": by} if isinstance(by, str) else only(by, "key", "direction")
        directions = {"asc": edge.Direction.Asc, "desc": edge.Direction.Desc}
        order = edge.OrderBy(by["key"], _chosen(directions, by.get("direction", "asc"), "direction"))
    return edge.ScrollRequest(
        offset=body.get("offset"),
        limit=body.get("limit", 10),
        filter=filter_of(body.get("filter")),
        order_by=order,
        with_payload=body.get("with_payload", True),
        with_vector=body.get("with_vector", False),
    )


def index_of(schema: Json) -> Any:
    kinds: dict[str, tuple[Callable[..., Any], list[str]]] = {
        "keyword": (edge.KeywordIndexParams, ["is_tenant"]),
        "integer": (edge.IntegerIndexParams, ["lookup", "range"]),
        "float": (edge.FloatIndexParams, []),
    }
    build, options = _chosen(kinds, schema["type"], "type of index")
    given = only(schema, "type", "enable_hnsw", *options)
    return build(**{name: value for name, value in given.items() if name != "type"})


def config_of(body: Json) -> edge.EdgeConfig:
    """Search is exact, so `hnsw_config` changes nothing. There is one shard, and one copy of it."""
    counts = ("shard_number", "replication_factor", "write_consistency_factor")
    body = only(body, "vectors", "sparse_vectors", "hnsw_config", "metadata", *counts)
    if any(body.get(name, 1) != 1 for name in counts):
        raise unsupported("more than one shard or replica")
    distances = {"Dot": edge.Distance.Dot, "Cosine": edge.Distance.Cosine}
    # Half precision is kept at one byte a dimension, which halves the time of a scan and moves a score by about 0.001.
    datatypes = {"float32": edge.VectorStorageDatatype.Float32, "float16": edge.VectorStorageDatatype.Turbo8}
    dense = {}
    for name, params in body["vectors"].items():
        params = only(params, "size", "distance", "datatype")
        dense[name] = edge.EdgeVectorParams(
            params["size"],
            _chosen(distances, params["distance"], "distance"),
            datatype=_chosen(datatypes, params.get("datatype", "float32"), "datatype"),
            memory=edge.Memory.Cold,
        )
    sparse = {name: edge.EdgeSparseVectorParams(**only(each)) for name, each in body.get("sparse_vectors", {}).items()}
    return edge.EdgeConfig(dense, sparse, on_disk_payload=True, max_search_threads=1)


def shown(point: edge.Record | edge.ScoredPoint) -> Json:
    body: Json = {"id": point.id, "payload": point.payload}
    if isinstance(point, edge.ScoredPoint):
        body["score"], body["version"] = point.score, point.version
    if isinstance(vectors := point.vector, dict):
        body["vector"] = {
            name: {"indices": each.indices, "values": each.values} if isinstance(each, edge.SparseVector) else each
            for name, each in vectors.items()
        }
    return body
