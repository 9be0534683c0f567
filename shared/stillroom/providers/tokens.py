"""Counts tokens with a real tokenizer."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Self

from cachetools import LRUCache

from stillroom.assets import hub_file
from stillroom.errors import SetupError
from stillroom.providers.token_settings import TokenSettings
from stillroom.settings import EnvSettings

if TYPE_CHECKING:
    from tokenizers import Tokenizer

_FILE = "tokenizer.json"
_REPOSITORY = re.compile(r"\w[\w.-]*/\w[\w.-]*")
_MOST_COUNTS = 20_000
_REMEDY = f"Set STILLROOM_TOKENIZER to a {_FILE}, its folder or a Hugging Face repository (owner/name), or unset it."


def prefetch(settings: EnvSettings | None = None) -> Path:
    """The tokenizer's file, downloaded if need be. Loads nothing."""
    name = (settings if isinstance(settings, TokenSettings) else TokenSettings.load()).tokenizer
    path = Path(name).expanduser()
    for candidate in (path, path / _FILE):
        if candidate.is_file():
            return candidate
    if _REPOSITORY.fullmatch(name) and path.suffix != ".json":
        return hub_file(name, _FILE)
    raise SetupError(f"There is no tokenizer at {name}. {_REMEDY}")


class TokenCounter:
    """Remembers the counts of recent texts by their hashes, so it holds no text and about 4 MB at most."""

    def __init__(self, tokenizer: "Tokenizer") -> None:
        # A file made for an encoder cuts and pads to the model's window, which would falsify the count.
        tokenizer.no_truncation()
        tokenizer.no_padding()
        self._tokenizer = tokenizer
        self._counts: LRUCache[int, int] = LRUCache(_MOST_COUNTS)
        self.additive = _counts_lines_apart(tokenizer)

    @classmethod
    def load(cls, settings: EnvSettings | None = None) -> Self:
        from tokenizers import Tokenizer

        path = prefetch(settings)
        try:
            return cls(Tokenizer.from_buffer(path.read_bytes()))
        except (OSError, ValueError):
            raise SetupError(f"{path} cannot be read as a tokenizer. {_REMEDY}") from None

    def count(self, text: str) -> int:
        if (count := self._counts.get(key := hash(text))) is None:
            count = self._counts[key] = len(self._tokenizer.encode_batch_fast([text], add_special_tokens=False)[0])
        return count


def _counts_lines_apart(tokenizer: "Tokenizer") -> bool:
    """Whether a line break between two visible characters is always a piece of its own.

    GPT-2's splitting pattern never lets such a break join a neighbour, and the model works on one piece at a time.
    Later patterns attach it to punctuation, and a normalizer or an added token may reach across it.
    """
    from tokenizers.pre_tokenizers import ByteLevel

    splitter = tokenizer.pre_tokenizer
    return (
        tokenizer.normalizer is None
        and isinstance(splitter, ByteLevel)
        and splitter.use_regex
        and not splitter.add_prefix_space
        and not getattr(tokenizer.model, "dropout", None)
        and not any(
            token.lstrip or token.rstrip or "\n" in token.content
            for token in tokenizer.get_added_tokens_decoder().values()
        )
    )
