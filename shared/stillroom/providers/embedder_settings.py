"""Which model turns text into vectors."""

from typing import Literal

from pydantic import Field

from stillroom.settings import EnvSettings


class EmbedderSettings(EnvSettings):
    """Embeddings. A change that gives other vectors needs `stillroom reindex`."""

    embedder: str = Field("local", pattern=r"^(local|openai|[\w.]+:[\w.]+)$")
    """`local`, `openai` (any server that speaks its API), or a function of your own as `module:function`."""
    embedding_model: str | None = None
    """For `local`, a Hugging Face repository or an absolute path to a folder (default `Xenova/all-MiniLM-L6-v2`).
    For `openai`, the model's name (default `text-embedding-3-small`). For a function, a label for its version."""
    embedding_file: str = "onnx/model_quantized.onnx"
    """The ONNX file inside a local model."""
    embedding_pooling: Literal["mean", "cls"] = "mean"
    """How a local model's token vectors become one vector; see the model's card."""
    embedding_max_tokens: int | None = Field(None, ge=8)
    """Longer texts are cut. Default: 256 for a local model, 8,192 for `openai` and for a function."""
    embedding_query_prefix: str = ""
    """Put before each query, for models that expect it, such as `query: `."""
    embedding_text_prefix: str = ""
    """Put before each memory, for models that expect it, such as `passage: `."""
    embedding_url: str | None = Field(None, pattern=r"^https?://", repr=False)
    """The base URL for `openai`, such as `http://127.0.0.1:11434/v1`. Unset: `OPENAI_BASE_URL`, or OpenAI itself."""
    embedding_api_key: str | None = Field(None, repr=False)
    """The key for `openai`. Unset: `OPENAI_API_KEY`, which is not sent to a `STILLROOM_EMBEDDING_URL`."""
    embedding_dimensions: int | None = Field(None, ge=1)
    """Ask an `openai` model for shorter vectors, where it offers them."""
    embedding_batch: int = Field(128, ge=1, le=2048)
    """The most texts in one call to `openai` or to a function."""
    embedding_timeout_seconds: float = Field(30, gt=0)
    """How long one call to `openai` or to a function may take."""
    embedding_query_timeout_seconds: float = Field(5, gt=0)
    """The same for a query, which a reader is waiting for."""
