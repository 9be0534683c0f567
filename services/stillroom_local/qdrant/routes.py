"""Each route takes the storage, the collection's name and the request's JSON, and returns the reply's `result`."""

from collections.abc import Callable
from typing import Any

import qdrant_edge as edge

from stillroom_local.qdrant.shapes import (
    Json,
    Unsupported,
    filter_of,
    index_of,
    only,
    point_of,
    query_of,
    scroll_of,
    shown,
)
from stillroom_local.qdrant.storage import Storage

_COMPLETED = {"status": "completed"}


def list_collections(storage: Storage, _name: str, _body: Json) -> Json:
    return {"collections": [{"name": name} for name in storage.collections]}


def list_aliases(storage: Storage, _name: str, _body: Json) -> Json:
    return {"aliases": [{"alias_name": alias, "collection_name": name} for alias, name in storage.aliases.items()]}


def change_aliases(storage: Storage, _name: str, body: Json) -> bool:
    aliases = dict(storage.aliases)
    for action in only(body, "actions")["actions"]:
        create = only(only(action, "create_alias")["create_alias"], "alias_name", "collection_name")
        if create["collection_name"] not in storage.collections:
            raise Unsupported(404, "Not found: the alias names no collection.")
        if create["alias_name"] in storage.collections:
            raise Unsupported(409, "Wrong input: a collection has the alias's name.")
        aliases[str(create["alias_name"])] = create["collection_name"]
    storage.aliases = aliases
    storage.save()
    return True


def create_collection(storage: Storage, name: str, body: Json) -> bool:
    storage.create(name, body)
    return True


def drop_collection(storage: Storage, name: str, _body: Json) -> bool:
    return storage.drop(name)


def collection_exists(storage: Storage, name: str, _body: Json) -> Json:
    return {"exists": name in storage.collections or name in storage.aliases}


def describe_collection(storage: Storage, name: str, _body: Json) -> Json:
    collection = storage.get(name)
    config, info = collection.entry.config, collection.shard.edge.info()
    return {
        "status": "green",
        "optimizer_status": "ok",
        "points_count": info.points_count,
        "indexed_vectors_count": info.indexed_vectors_count,
        "segments_count": info.segments_count,
        "config": {
            "params": {"vectors": config["vectors"], "sparse_vectors": config.get("sparse_vectors"), "shard_number": 1},
            # No graph is built and no optimizer runs.
            "hnsw_config": {"m": 0, "payload_m": 0, "ef_construct": 100, "full_scan_threshold": 10_000},
            "optimizer_config": {"default_segment_number": 1, "indexing_threshold": 0, "flush_interval_sec": 2},
            "metadata": config.get("metadata"),
        },
        "payload_schema": {
            field: {"data_type": schema["type"], "params": schema, "points": info.payload_schema[field].points}
            for field, schema in collection.entry.indexes.items()
        },
    }


def create_index(storage: Storage, name: str, body: Json) -> Json:
    collection = storage.get(name)
    body = only(body, "field_name", "field_schema")
    field, schema = body["field_name"], body["field_schema"]
    schema = {"type": schema} if isinstance(schema, str) else schema
    if collection.entry.indexes.get(field) != schema:
        collection.update(edge.UpdateOperation.create_field_index(field, index_of(schema)), 1)
        collection.entry.indexes[field] = schema
        storage.save()
    return _COMPLETED


def upsert(storage: Storage, name: str, body: Json) -> Json:
    collection = storage.get(name)
    given = only(body, "points")["points"]
    points = [point_of(point) for point in given]
    config = collection.entry.config
    # Checked here, since Edge would apply a batch up to its first bad point.
    for point in given:
        for vector_name, vector in point["vector"].items():
            dense = isinstance(vector, list)
            params = (config.get("vectors" if dense else "sparse_vectors") or {}).get(vector_name)
            if params is None:
                raise Unsupported(400, f"Wrong input: Not existing vector name error: {vector_name[:40]}")
            if dense and len(vector) != params["size"]:
                raise Unsupported(400, f"Wrong input: Vector dimension error: expected dim: {params['size']}")
    if collection.shard.edge.retrieve([point["id"] for point in given], False, False):
        storage.before_replace(collection)
    collection.update(edge.UpdateOperation.upsert_points(points), len(points))
    return _COMPLETED


def delete(storage: Storage, name: str, body: Json) -> Json:
    collection = storage.get(name)
    body = only(body, "points", "filter")
    if (where := filter_of(body.get("filter"))) is not None:
        found = collection.shard.edge.count(edge.CountRequest(True, where))
        operation = edge.UpdateOperation.delete_points_by_filter(where)
    else:
        found = len(collection.shard.edge.retrieve(body["points"], False, False))
        operation = edge.UpdateOperation.delete_points(body["points"])
    if found:
        storage.before_delete(collection)
        collection.update(operation, found)
    return _COMPLETED


def retrieve(storage: Storage, name: str, body: Json) -> list[Json]:
    body = only(body, "ids", "with_payload", "with_vector")
    shard = storage.get(name).shard.edge
    found = shard.retrieve(body["ids"], body.get("with_payload", True), body.get("with_vector", False))
    return [shown(point) for point in found]


def scroll(storage: Storage, name: str, body: Json) -> Json:
    points, offset = storage.get(name).shard.edge.scroll(scroll_of(body))
    return {"points": [shown(point) for point in points], "next_page_offset": offset}


def count(storage: Storage, name: str, body: Json) -> Json:
    where = filter_of(only(body, "filter", "exact").get("filter"))
    return {"count": storage.get(name).shard.edge.count(edge.CountRequest(True, where))}


def query(storage: Storage, name: str, body: Json) -> Json:
    return {"points": [shown(point) for point in storage.get(name).shard.edge.query(query_of(body))]}


ROUTES: dict[tuple[str, str], Callable[[Storage, str, Json], Any]] = {
    ("GET", "/collections"): list_collections,
    ("GET", "/aliases"): list_aliases,
    ("POST", "/collections/aliases"): change_aliases,
    ("GET", "/collections/{}"): describe_collection,
    ("PUT", "/collections/{}"): create_collection,
    ("DELETE", "/collections/{}"): drop_collection,
    ("GET", "/collections/{}/exists"): collection_exists,
    ("PUT", "/collections/{}/index"): create_index,
    ("PUT", "/collections/{}/points"): upsert,
    ("POST", "/collections/{}/points"): retrieve,
    ("POST", "/collections/{}/points/delete"): delete,
    ("POST", "/collections/{}/points/scroll"): scroll,
    ("POST", "/collections/{}/points/count"): count,
    ("POST", "/collections/{}/points/query"): query,
}
WRITES = (upsert, delete, create_index)
