"""Streams JSON of any layout: an array, a wrapper around one, or values one after another, pretty-printed or not.

ijson is about as fast, but names no line for a fault, and stops at NaN, a raw line break or a spare comma.
"""

import codecs
import io
import json
import re
from collections.abc import Iterator
from typing import Any

from stillroom_harvest.findings import Findings, Unreadable
from stillroom_harvest.sources import BLOCK

MAX_RECORD = 64 << 20
END_OF_LIST: dict[str, Any] = {}
"""Follows the items of a top-level list, so that two bare lists of messages stay two conversations."""
NOT_UTF8 = "is not valid UTF-8 in places, which were read as Windows-1252; save it as UTF-8 if that is wrong"
WINDOWS_FALLBACK = "stillroom-windows-1252"
DECODER = json.JSONDecoder(strict=False)

_CONTENT = re.compile(r"[^ \t\r\n,\ufeff\x00\x1a]")
_STREAMED_KEYS = ("conversations", "messages")
_LONGEST_TOKEN = 32


def _as_windows(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error(WINDOWS_FALLBACK, _as_windows)


def cause_of(error: json.JSONDecodeError) -> str:
    return f"not valid JSON ({error.msg.removesuffix(' at').removesuffix(' starting').lower()})"


def is_torn(error: json.JSONDecodeError, start: int) -> bool:
    """Whether the record at `start` is sound as far as it goes, as one is that is still being written."""
    if not error.doc.startswith(("{", "["), start):
        return False
    rest = error.doc[error.pos :].strip()
    return error.msg.startswith("Unterminated") or (len(rest) < _LONGEST_TOKEN and not rest.endswith(("}", "]")))


class _Broken(Unreadable):
    def __init__(self, place: str, cause: str, cut: bool = False) -> None:
        super().__init__(f"{place}: {cause}; repair it, or export or copy it again")
        self.cut = cut


class Scanner:
    def __init__(self, stream: io.BufferedReader, findings: Findings) -> None:
        self._stream = stream
        self._findings = findings
        self._decoder = codecs.getincrementaldecoder("utf-8")()
        self._text = ""
        self._at = 0
        self._ended = False
        self._lines = self._column = 0  # where the buffer starts
        self._margin = 0

    def values(self) -> Iterator[Any]:
        """Top-level values, with the items of a list in place of the list."""
        whole = 0
        while first := self._peek():
            if first == "[":
                yield from self._items()
                continue
            try:
                value = self._value(grow=False)
            except _TooLong:
                if first == "{":
                    yield from self._long_object()
                else:
                    self._value()
                continue
            except _Broken as error:
                if self._to_next_record():
                    self._findings.fault(str(error))
                elif error.cut and whole:
                    self._findings.skipped["torn last line"] += 1
                else:
                    raise
                continue
            whole += 1
            yield value

    def _items(self) -> Iterator[Any]:
        self._at += 1
        while self._peek() != "]":
            yield self._value()
        self._at += 1
        yield END_OF_LIST

    def _long_object(self) -> Iterator[Any]:
        """Goes key by key, since the object may be a wrapper around a whole export."""
        fields: dict[str, Any] = {}
        streamed = False
        self._at += 1
        while self._peek() != "}":
            key = self._value()
            if not isinstance(key, str) or self._peek() != ":":
                raise _Broken(self._place(self._at), "not valid JSON (expecting a name and ':')")
            self._at += 1
            if key in _STREAMED_KEYS and self._peek() == "[":
                streamed = True
                yield from self._items()
            else:
                fields[key] = self._value()
        self._at += 1
        if not streamed:
            yield fields

    def _value(self, grow: bool = True) -> Any:
        self._peek()
        if len(self._text) - self._at < self._margin:
            self._fill(self._margin)
        while True:
            held = len(self._text) - self._at
            try:
                value, end = DECODER.raw_decode(self._text, self._at)
            except json.JSONDecodeError as error:
                cut = error.msg.startswith("Unterminated") or len(self._text) - error.pos < _LONGEST_TOKEN
                # A line that breaks off is only noticed within the next, which is not the one to repair.
                if not (grow or cut) and (end := self._text.find("\n{", self._at, error.pos + 2)) >= 0:
                    cause = f"not valid JSON (the record breaks off here, or is wrong at {self._place(error.pos)})"
                    raise _Broken(self._place(end), cause) from None
                if cut and self._ended:
                    torn = is_torn(error, self._at)
                    cause = cause_of(error) + (", or the file is cut short" if torn or not held else "")
                    raise _Broken(self._place(error.pos), cause, cut=torn) from None
                if not cut:
                    raise _Broken(self._place(error.pos), cause_of(error)) from None
            except (RecursionError, ValueError):
                raise _Broken(self._place(self._at), "nested too deeply, or holds an endless number") from None
            else:
                # A number at the buffer's end may go on in the next block.
                if self._ended or len(self._text) - end >= _LONGEST_TOKEN:
                    # With room for two more like it, few values are parsed twice.
                    self._margin = min(2 * (end - self._at), 2 * BLOCK)
                    self._at = end
                    return value
            if not grow and held > 2 * BLOCK:
                raise _TooLong
            if held > MAX_RECORD:
                raise Unreadable(f"{self._place(self._at)}: one record is over the limit of 64 MiB; split or remove it")
            self._fill(held)

    def _peek(self) -> str:
        """The next character that matters, or "" at the end."""
        while not (match := _CONTENT.search(self._text, self._at)):
            self._at = len(self._text)
            if self._ended:
                return ""
            self._fill(BLOCK)
        self._at = match.start()
        return match.group()

    def _to_next_record(self) -> bool:
        """Moves to the next line that opens an object, as each record of a log does."""
        while (found := self._text.find("\n{", self._at)) < 0:
            if self._ended:
                self._at = len(self._text)
                return False
            self._at = max(self._at, len(self._text) - 1)
            self._fill(BLOCK)
        self._at = found + 1
        return True

    def _fill(self, size: int) -> None:
        if self._ended:
            return
        self._lines, self._column = self._position(self._at)
        block = self._stream.read(max(size, BLOCK))
        self._ended = len(block) < max(size, BLOCK)
        try:
            more = self._decoder.decode(block)
        except UnicodeDecodeError:
            self._findings.warn(NOT_UTF8)
            self._decoder.errors = WINDOWS_FALLBACK
            more = self._decoder.decode(block)
        self._text, self._at = self._text[self._at :] + more, 0

    def _position(self, index: int) -> tuple[int, int]:
        last = self._text.rfind("\n", 0, index)
        if last < 0:
            return self._lines, self._column + index
        return self._lines + self._text.count("\n", 0, index), index - last - 1

    def _place(self, index: int) -> str:
        lines, column = self._position(index)
        return f"line {lines + 1}, column {column + 1}"


class _TooLong(Exception):
    """A top-level value does not fit in the buffer."""
