from stillroom import metrics
from stillroom.model.api import SearchRequest, SearchResult
from stillroom.model.memories import Memory, View
from stillroom.model.owner import Owner
from stillroom_gateway.parts import Parts
from stillroom_gateway.reads.reading import Reading


async def search(parts: Parts, owner: Owner, request: SearchRequest) -> SearchResult:
    filters = (request.kind, tuple(request.types or ()), request.metadata or {}, request.entity)
    reading = Reading(parts, owner, request, View(request.agent_id, request.project, request.as_of, *filters), None)
    if request.ranker == "dense":
        memories = await _nearest(reading, request)
    else:
        await reading.start_embedding(request.query)
        await reading.glance(0)
        await reading.load_copy()
        memories = reading.shown(await reading.find(request.query, request.limit))
    result = SearchResult.model_validate(reading.header() | {"memories": memories})
    await reading.finish("search", request.query, result)
    return result


async def _nearest(reading: Reading, request: SearchRequest) -> list[Memory]:
    parts, view = reading.parts, reading.view
    reading.route, reading.reason = "recall", "the request asked for the plain nearest neighbours"
    vector = await parts.embedder.embed_query(request.query)
    if "qdrant" in parts.health.down:
        await parts.check_index()
    metrics.VECTOR_CALLS.inc()
    items = await parts.vectors.search(reading.owner, view, vector, ([], []), request.limit, 0)
    memories = [item.record.public(view.as_of, score=float(item.vector @ vector)) for item in items]
    return sorted(memories, key=lambda memory: -(memory.score or 0))
