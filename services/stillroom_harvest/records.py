"""A stream's records, one at a time. JSON Lines take a fast path, which can also start where an earlier read ended."""

import io
import json
from collections.abc import Iterator
from typing import Any

import orjson

from stillroom.model.harvest import Cursor
from stillroom_harvest.findings import Findings, NotATranscript
from stillroom_harvest.scanner import (
    DECODER,
    END_OF_LIST,
    MAX_RECORD,
    NOT_UTF8,
    WINDOWS_FALLBACK,
    Scanner,
    cause_of,
    is_torn,
)
from stillroom_harvest.sources import BLOCK

Entry = dict[str, Any]
Record = tuple[int, Entry]
"""An entry and its number in the file, from 1. In JSON Lines with no blank lines, that is its line."""

_SAMPLE = 1 << 16
_PADDING = " \t\r\n,\ufeff\x00\x1a"


class Records:
    def __init__(self, stream: io.BufferedReader, findings: Findings, start: Cursor | None = None) -> None:
        self._stream = stream
        self._findings = findings
        self._start = start
        self.end: Cursor | None = None
        """Once all is read: where a later read can go on, if the file allows that."""

    def __iter__(self) -> Iterator[Record]:
        if self._start:
            self._stream.seek(self._start.offset)
            return self._lines(self._start.line, self._start.record)
        head = self._stream.peek(BLOCK)
        if head.strip() and not head.lstrip().startswith((b"{", b"[", b"\xef\xbb\xbf")) and b"\n{" not in head:
            line = head.count(b"\n", 0, len(head) - len(head.lstrip())) + 1
            raise NotATranscript(f"line {line}: not JSON, so not a transcript; docs/harvest.md lists the formats")
        return self._lines(0, 0) if _is_json_lines(head) else self._document()

    def _document(self) -> Iterator[Record]:
        number = 0
        for value in Scanner(self._stream, self._findings).values():
            for entry in self._entries(value):
                number += entry is not END_OF_LIST
                yield number, entry

    def _lines(self, line: int, number: int) -> Iterator[Record]:
        readline, loads = self._stream.readline, orjson.loads
        # A torn line is a fault only once another follows it. The last may still be being written.
        broken: tuple[str, int, int] | None = None
        open_ended = False
        while raw := readline(MAX_RECORD):
            line += 1
            open_ended = raw[-1] != 10
            if broken and raw.strip():
                self._findings.fault(broken[0])
                broken = None
            try:
                value = loads(raw)
            except orjson.JSONDecodeError:
                offset = self._offset() - len(raw)
                values, cause, torn = self._lenient(raw)
                if torn:
                    broken = f"line {line}{cause}; repair or remove the line", offset, line - 1
                elif cause:
                    self._findings.fault(f"line {line}{cause}; repair or remove the line")
            else:
                if type(value) is dict and "conversations" not in value:
                    number += 1
                    yield number, value
                    continue
                values = [value]
            for value in values:
                for entry in self._entries(value):
                    number += 1
                    yield number, entry
        offset, line = self._offset(), line - open_ended
        if broken:
            self._findings.skipped["torn last line"] += 1
            _, offset, line = broken
        if self._stream.seekable():
            self.end = Cursor(offset=offset, line=line, record=number)

    def _offset(self) -> int:
        return self._stream.tell() if self._stream.seekable() else 0

    def _lenient(self, raw: bytes) -> tuple[list[Any], str | None, bool]:
        """Reads what orjson refuses: lone surrogates, NaN, stray bytes, and two records on one line.

        Gives the values, or else the cause and whether the line is only torn.
        """
        if len(raw) == MAX_RECORD:
            while raw and raw[-1] != 10:
                raw = self._stream.readline(BLOCK)
            return [], ": over the limit of 64 MiB", False
        text = raw.decode(errors=WINDOWS_FALLBACK).rstrip(_PADDING)
        values, at = [], 0
        try:
            while at < len(text):
                while text[at] in _PADDING:
                    at += 1
                value, at = DECODER.raw_decode(text, at)
                values.append(value)
        except json.JSONDecodeError as error:
            return [], f", column {error.pos + 1}: {cause_of(error)}", is_torn(error, at)
        except (RecursionError, ValueError):
            return [], ": nested too deeply, or holds an endless number", False
        if not raw.startswith(text.encode()):
            self._findings.warn(NOT_UTF8)
        return values, None, False

    def _entries(self, value: Any) -> list[Entry]:
        """A list of messages is one conversation; any other list, bare or under `conversations`, is a wrapper."""
        items = value.get("conversations") if isinstance(value, dict) else value
        if not isinstance(items, list):
            items = [value]
        elif not items or (isinstance(items[0], dict) and ("role" in items[0] or "from" in items[0])):
            return [value if isinstance(value, dict) else {"messages": value}]
        entries = [item for item in items if isinstance(item, dict)]
        if len(entries) < len(items):
            self._findings.skipped["not a record"] += len(items) - len(entries)
        return entries


def _is_json_lines(head: bytes) -> bool:
    end = head.find(b"\n", _SAMPLE)
    lines = [line.rstrip() for line in head[: end + 1 or None].split(b"\n")[:-1] if line.strip()]
    return bool(lines) and all(line.startswith(b"{") and line.endswith(b"}") for line in lines)
