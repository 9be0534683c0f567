"""OpenAI's embeddings API, and whatever speaks it."""

import os
from urllib.parse import urlsplit

import openai
from prometheus_client import Counter

from stillroom.errors import SetupError, StillroomError, Unavailable, Unprocessable
from stillroom.providers.chat.failures import retry_after
from stillroom.providers.embedder_settings import EmbedderSettings

TOKENS = Counter("stillroom_embedding_tokens_total", "Tokens that the embedding provider reports.", ["model"])

_OPENAI = "https://api.openai.com/v1"
_DEFAULT_MODEL = "text-embedding-3-small"
_REMEDIES = {
    401: "STILLROOM_EMBEDDING_API_KEY",
    403: "STILLROOM_EMBEDDING_API_KEY",
    404: "STILLROOM_EMBEDDING_MODEL and STILLROOM_EMBEDDING_URL",
}
_LIMITS = "STILLROOM_EMBEDDING_MAX_TOKENS, STILLROOM_EMBEDDING_BATCH and STILLROOM_EMBEDDING_DIMENSIONS"


def _is_openai(url: str) -> bool:
    return urlsplit(url).hostname == urlsplit(_OPENAI).hostname


class OpenAISource:
    def __init__(self, settings: EmbedderSettings) -> None:
        ambient_url = os.environ.get("OPENAI_BASE_URL") or _OPENAI
        url = settings.embedding_url or ambient_url
        # The key in the environment belongs to the address in the environment, not to one set only for Stillroom.
        is_ambient = not settings.embedding_url or (_is_openai(url) and _is_openai(ambient_url))
        key = settings.embedding_api_key or (os.environ.get("OPENAI_API_KEY") if is_ambient else None)
        if not key and _is_openai(url):
            raise SetupError(
                "STILLROOM_EMBEDDER=openai has no key for OpenAI. Set STILLROOM_EMBEDDING_API_KEY, or OPENAI_API_KEY "
                "with no OPENAI_BASE_URL, or name another server in STILLROOM_EMBEDDING_URL."
            )
        self._model = settings.embedding_model or _DEFAULT_MODEL
        self._dimensions = settings.embedding_dimensions
        # The bus does the waiting and retrying, and a reader would rather go without.
        self._client = openai.AsyncOpenAI(
            base_url=url, api_key=key or "none", max_retries=0, timeout=settings.embedding_timeout_seconds
        )
        self.name = f"openai:{self._model}"

    async def vectors(self, texts: list[str]) -> object:
        try:
            reply = await self._client.embeddings.create(
                model=self._model, input=texts, dimensions=self._dimensions or openai.omit
            )
            rows = [row.embedding for row in sorted(reply.data, key=lambda row: row.index or 0)]
            tokens = int(reply.usage.prompt_tokens or 0) if reply.usage else 0
        except openai.APIStatusError as error:
            raise self._failure(error) from None
        except openai.APIConnectionError:
            raise Unavailable("embedder", f"no answer from {self.name}; check STILLROOM_EMBEDDING_URL") from None
        except (openai.APIError, AttributeError, TypeError, ValueError):
            # The SDK does not validate a reply, so one of another shape fails in any of these ways.
            raise Unprocessable(
                f"The reply of {self.name} holds no embeddings. Check STILLROOM_EMBEDDING_URL; most end in /v1."
            ) from None
        TOKENS.labels(self._model).inc(max(tokens, 0))
        return rows

    async def close(self) -> None:
        await self._client.close()

    def _failure(self, error: openai.APIStatusError) -> StillroomError:
        """The provider's own words are left out: they may quote the text or the key."""
        status = error.status_code
        if error.code == "insufficient_quota":
            return Unavailable("embedder", f"the account behind {self.name} is out of quota; check its billing", 60)
        if status in (408, 409, 429) or status >= 500:
            return Unavailable("embedder", f"{self.name} answered {status}", retry_after(error.response.headers))
        return Unprocessable(f"The embedder {self.name} refused with {status}. Check {_REMEDIES.get(status, _LIMITS)}.")
