"""What a search gives."""

from collections.abc import Iterator
from typing import overload

from stillroom.model import api
from stillroom.model.memories import Memory


class SearchResult(api.SearchResult):
    """The best memories, and how they were found. Loops, indexes and `len` reach `memories`."""

    def __iter__(self) -> Iterator[Memory]:  # type: ignore[override]  # pydantic's gives (field, value) pairs
        return iter(self.memories)

    def __len__(self) -> int:
        return len(self.memories)

    @overload
    def __getitem__(self, index: int) -> Memory: ...
    @overload
    def __getitem__(self, index: slice) -> list[Memory]: ...
    def __getitem__(self, index: int | slice) -> Memory | list[Memory]:
        return self.memories[index]
