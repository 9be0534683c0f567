"""qdrant-client, without the inference stack that it loads whenever fastembed is installed.

That stack takes about a second and 40 MB, in processes that embed nothing. Import qdrant-client from here.
"""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

__all__ = [
    "ApiException",
    "AsyncQdrantClient",
    "ResourceExhaustedResponse",
    "UnexpectedResponse",
    "models",
    "without_fastembed",
]


@contextmanager
def without_fastembed() -> Iterator[None]:
    if "fastembed" in sys.modules:
        yield
        return
    sys.modules["fastembed"] = None  # type: ignore[assignment]  # Python's way to make an import fail
    try:
        yield
    finally:
        del sys.modules["fastembed"]


with without_fastembed():
    from qdrant_client import AsyncQdrantClient
    from qdrant_client.common.client_exceptions import ResourceExhaustedResponse
    from qdrant_client.http import models
    from qdrant_client.http.exceptions import ApiException, UnexpectedResponse
