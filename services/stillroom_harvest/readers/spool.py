"""Holds a log's turns until its end shows which of them still stand."""

import marshal
import tempfile
from collections.abc import Iterator, Sequence
from typing import IO

from stillroom_harvest.conversation import RawTime, Speaker, TranscriptTurn

Row = tuple[str, Speaker, str, RawTime, int]
"""The first fields of a `TranscriptTurn`."""

_IN_MEMORY = 1 << 21
_ROW_OVERHEAD = 300


class Spool:
    """Keeps a short log in memory, and a long one in a private file that has no name."""

    def __init__(self) -> None:
        self.count = 0
        self._rows: list[Row] = []
        self._size = 0
        self._file: IO[bytes] | None = None
        self._pages: list[int] = []

    def append(self, row: Row) -> None:
        self.count += 1
        self._rows.append(row)
        self._size += len(row[2]) + _ROW_OVERHEAD
        if self._size > _IN_MEMORY:
            self._file = self._file or tempfile.TemporaryFile()  # noqa: SIM115 - `turns` closes it
            self._pages.append(self._file.write(marshal.dumps(self._rows)))
            self._rows, self._size = [], 0

    def turns(self, dropped: Sequence[range]) -> Iterator[TranscriptTurn]:
        """Every turn whose index is in none of the ranges, which must be in order and apart."""
        gaps = iter(dropped)
        gap = next(gaps, None)
        index = 0
        for page in self._read():
            for row in page:
                while gap is not None and index >= gap.stop:
                    gap = next(gaps, None)
                if gap is None or index < gap.start:
                    yield TranscriptTurn(*row)
                index += 1

    def _read(self) -> Iterator[list[Row]]:
        if self._file:
            with self._file as file:
                file.seek(0)
                for size in self._pages:
                    yield marshal.loads(file.read(size))
        yield self._rows
