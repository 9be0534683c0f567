"""qdrant-client, without what it loads and we do not use. Import it from here.

Its inference stack, loaded whenever fastembed is installed, takes 40 MB in processes that embed nothing. Validators
for its hundreds of models take 15 MB more, and half of its time to import.
"""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from pydantic import BaseModel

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


@contextmanager
def _models_built_on_first_use() -> Iterator[None]:
    """The client has no option for this, and rebuilds every model once it has defined them all."""
    config, rebuild = BaseModel.model_config, vars(BaseModel)["model_rebuild"]
    BaseModel.model_config = config | {"defer_build": True}
    BaseModel.model_rebuild = classmethod(lambda *_, **__: None)  # type: ignore[method-assign, assignment]
    try:
        yield
    finally:
        BaseModel.model_config = config
        BaseModel.model_rebuild = rebuild  # type: ignore[method-assign]


with without_fastembed(), _models_built_on_first_use():
    from qdrant_client import AsyncQdrantClient
    from qdrant_client.common.client_exceptions import ResourceExhaustedResponse
    from qdrant_client.http import models
    from qdrant_client.http.exceptions import ApiException, UnexpectedResponse
