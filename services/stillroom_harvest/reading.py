"""Reads one file, or the part of a log that was added since a bookmark."""

import io
import json
import os
from collections.abc import Iterator
from hashlib import blake2b
from pathlib import Path

from stillroom.model.harvest import Bookmark
from stillroom_harvest.conversation import Transcript, as_id, moment
from stillroom_harvest.findings import FileProblem, Findings, NotATranscript, Unreadable
from stillroom_harvest.readers import READERS, recognise
from stillroom_harvest.readers.base import FormatReader, Reread
from stillroom_harvest.readers.text import SUBAGENT, UNKNOWN_ROLE
from stillroom_harvest.records import Record, Records
from stillroom_harvest.sources import InputFile, is_export_part, open_file, sources

_FINGERPRINT_BYTES = 1 << 16
_MOST_STATE = 10_000
_ODD_TIME = "a time cannot be read safely and is left out; write ISO 8601, or epoch seconds or milliseconds"


class FileReader:
    """Iterate once for the conversations. Faults never raise: they end up in `problems`."""

    def __init__(self, path: Path, unpack_limit: int, since: Bookmark | None = None) -> None:
        self._path, self._limit, self._since = path, unpack_limit, since
        self._file: io.BufferedReader | None = None
        self._conversations = 0
        self.name = str(path)
        """The file being read; in a zip, `archive.zip!member`."""
        self.format: str | None = None
        self.findings = Findings()
        self.problems: list[FileProblem] = []
        self.warnings: list[FileProblem] = []
        self.bookmark: Bookmark | None = None
        """Set at the end of a log that can be taken up again."""
        self.resumed = False

    @property
    def position(self) -> int:
        """How many bytes of the file have been read."""
        return self._file.tell() if self._file and not self._file.closed else 0

    def __iter__(self) -> Iterator[tuple[FormatReader, Transcript]]:
        try:
            with open_file(self._path) as self._file:
                try:
                    yield from self._all(self._file)
                except Reread:
                    self._since, self.findings, self.resumed = None, Findings(), False
                    self._file.seek(0)
                    yield from self._all(self._file)
        except OSError as error:
            self.problems.append(FileProblem.of(self._path, error))
        except Unreadable as error:
            self.problems.append(FileProblem(str(self._path), str(error)))
        skipped = self.findings.skipped
        if not (self._conversations or self.resumed or self.problems or skipped[SUBAGENT]):
            self.warnings.append(FileProblem(str(self._path), "holds no messages"))

    def _all(self, file: io.BufferedReader) -> Iterator[tuple[FormatReader, Transcript]]:
        for source in sources(file, self._limit):
            self.name = f"{self._path}!{source.member}" if source.member else str(self._path)
            findings = Findings()
            try:
                yield from self._one(source, findings)
            except NotATranscript as error:
                if source.member and not is_export_part(source.member):
                    self.findings.skipped["other file in a zip"] += 1
                    continue
                findings.faults[:] = findings.faults[:1] or [str(error)]
            except Unreadable as error:
                findings.faults.append(str(error))
            self.findings.skipped += findings.skipped
            self.problems += [FileProblem(self.name, fault) for fault in findings.faults]
            self.warnings += [FileProblem(self.name, warning) for warning in findings.warnings]
        if self.findings.skipped["other file in a zip"] and not (self.format or self.problems):
            raise Unreadable(f"the zip holds no transcript of a known format ({', '.join(READERS)})")

    def _one(self, source: InputFile, findings: Findings) -> Iterator[tuple[FormatReader, Transcript]]:
        stream, since = source.open(), self._since
        kind: type[FormatReader] | None
        if since and since.format in READERS and since.fingerprint == _fingerprint(stream, since.cursor.offset):
            records, self.resumed = Records(stream, findings, since.cursor), True
            kind, entries, state = READERS[since.format], iter(records), json.loads(since.state)
        else:
            records, state = Records(stream, findings), {}
            try:
                kind, entries = recognise(iter(records), findings)
            except Unreadable as error:
                if source.member and not source.member.endswith((".json", ".jsonl")):
                    raise NotATranscript(str(error)) from None
                raise
        if kind is None:
            return
        self.format = kind.name
        reader, odd_time = kind(findings, state), False
        for conversation in reader.read(_as_far_as_readable(entries, findings)):
            self._conversations += 1
            first = conversation.turns[0]
            if first.time and not odd_time and (odd_time := not moment(first.time)):
                findings.warn(f"record {first.record}: {_ODD_TIME}")
            yield reader, conversation
        if unknown := findings.skipped[UNKNOWN_ROLE]:
            findings.warn(f"messages of an unknown role were left out ({unknown:,}); call them user or assistant")
        # Only a reader of one session keeps a state. A file of many is read anew, and the stack tells what is new.
        if records.end and (session := state.get("session")) and len(saved := json.dumps(state)) <= _MOST_STATE:
            fingerprint = _fingerprint(stream, records.end.offset)
            self.bookmark = Bookmark(
                cursor=records.end, fingerprint=fingerprint, format=kind.name, state=saved, session_id=as_id(session)
            )


def _as_far_as_readable(records: Iterator[Record], findings: Findings) -> Iterator[Record]:
    """Lets the reader finish with what came before the damage."""
    try:
        yield from records
    except Unreadable as error:
        findings.faults.append(str(error))


def _fingerprint(stream: io.BufferedReader, offset: int) -> str:
    """Of the file's start and of what lies just before the offset. Empty for a stream that has no offsets."""
    if not stream.seekable():
        return ""
    size = min(offset, _FINGERPRINT_BYTES)
    ends = (os.pread(stream.fileno(), size, start) for start in (0, offset - size))
    return blake2b(b"".join(ends), digest_size=16).hexdigest()
