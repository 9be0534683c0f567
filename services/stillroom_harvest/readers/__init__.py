"""One reader a format, and the choice among them."""

from collections.abc import Iterator
from itertools import chain, islice

from stillroom_harvest.findings import Findings, NotATranscript
from stillroom_harvest.readers.base import FormatReader
from stillroom_harvest.readers.chatgpt import ChatGPT
from stillroom_harvest.readers.claude_ai import ClaudeAI
from stillroom_harvest.readers.claude_code import ClaudeCode
from stillroom_harvest.readers.codex import Codex
from stillroom_harvest.readers.openai import OpenAI
from stillroom_harvest.readers.pi import Pi
from stillroom_harvest.readers.sharegpt import ShareGPT
from stillroom_harvest.records import Record

READERS: dict[str, type[FormatReader]] = {
    reader.name: reader for reader in (Pi, Codex, ClaudeCode, ChatGPT, ClaudeAI, ShareGPT, OpenAI)
}
"""In the order in which they are tried."""

_EARLY_RECORDS = 100


def recognise(records: Iterator[Record], findings: Findings) -> tuple[type[FormatReader] | None, Iterator[Record]]:
    """The reader that knows one of the first records, and all the records again. None for an empty file."""
    early: list[Record] = []
    for record in islice(records, _EARLY_RECORDS):
        early.append(record)
        for reader in READERS.values():
            if reader.recognises(record[1]):
                return reader, chain(early, records)
    if findings.skipped["not a record"] or any(any(entry.values()) for _, entry in early):
        raise NotATranscript(f"from line 1: JSON, but of no known transcript format ({', '.join(READERS)})")
    return None, records
