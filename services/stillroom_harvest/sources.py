"""Opens a file as streams of UTF-8, whatever it is packed or encoded in. Content decides, never the file's name."""

import codecs
import gzip
import io
import json
import lzma
import re
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, TYPE_CHECKING

import zstandard

from stillroom_harvest.findings import NotATranscript, Unreadable

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer

BLOCK = 1 << 20

_DAMAGE = (EOFError, zlib.error, lzma.LZMAError, gzip.BadGzipFile, zipfile.BadZipFile, zstandard.ZstdError)
_COMPANION = re.compile(
    r"\..*|Thumbs\.db|desktop\.ini|chat\.html|.*\.(png|jpe?g|webp|gif|heic|wav|mp3|m4a|mp4|mov|pdf|meta\.json)"
    r"|(users?|user_settings|projects|memories|message_feedback|model_comparisons|shared_conversations|group_chats"
    r"|shopping|sora|export_manifest|sessions-index)\.json",
    re.IGNORECASE,
)
_ZIP = (b"PK\x03\x04", b"PK\x05\x06")
_UNREAD_ARCHIVES = (
    ("a zip inside another archive", 0, _ZIP),
    ("a tar archive", 257, (b"ustar\x00", b"ustar  \x00")),
    ("packed with xz", 0, (b"\xfd7zXZ\x00",)),
    ("packed with bzip2", 4, (b"1AY&SY",)),
    ("a 7z archive", 0, (b"7z\xbc\xaf\x27\x1c",)),
    ("a RAR archive", 0, (b"Rar!\x1a\x07",)),
)
_NESTED_EXPORT = re.compile(r"conversations_.*\.zip", re.IGNORECASE)
_EXPORT_SIGNS = ("chat.html", "user.json", "users.json")


@dataclass(frozen=True)
class InputFile:
    member: str | None
    """Its name inside a zip."""
    open: Callable[[], io.BufferedReader]
    """The stream is seekable only where its offsets are the file's own."""


def sources(file: io.BufferedReader, limit: int) -> Iterator[InputFile]:
    """The file itself, or each member of a zip that may be text. Nothing unpacks beyond `limit` bytes."""
    if not file.peek(4).startswith(_ZIP):
        yield InputFile(None, lambda: _text(file, limit))
        return
    yield from _members(file, limit, "")


def _members(file: IO[bytes], limit: int, inside: str, used: int = 0) -> Generator[InputFile, None, int]:
    """Returns how much of the limit is used up."""
    try:
        archive = zipfile.ZipFile(file)
    except (zipfile.BadZipFile, NotImplementedError, ValueError):
        raise Unreadable(
            f"the zip {inside.rstrip('!')}".strip() + " is damaged or incomplete; download it again"
        ) from None
    members = [member for member in archive.infolist() if _may_be_text(member)]
    # ChatGPT's Privacy Portal packs the usual export into another zip, beside files that hold no chat.
    if exports := [m for m in members if not inside and _NESTED_EXPORT.fullmatch(PurePosixPath(m.filename).name)]:
        for member in sorted(exports, key=lambda member: member.filename):
            with tempfile.TemporaryFile() as copy:  # a zip is read from its end
                copy.writelines(_blocks(_opened(archive, member).read, max(limit, 2 * member.compress_size)))
                used = yield from _members(copy, limit, f"{member.filename}!", used)
        members = [member for member in members if is_export_part(member.filename) and member not in exports]
    # A web export also holds what its owner uploaded, which may look like a chat and is none of theirs.
    if any(PurePosixPath(name).name in _EXPORT_SIGNS for name in archive.namelist()):
        members = [member for member in members if is_export_part(member.filename)] or members
    # zipfile never gives more than a member declares, so the directory can be trusted.
    if (used := used + sum(member.file_size for member in members)) > limit:
        raise _too_large(limit)
    for member in sorted(members, key=lambda member: member.filename):
        yield InputFile(inside + member.filename, partial(_member_text, archive, member, limit))
    return used


def open_file(path: Path) -> io.BufferedReader:
    return io.BufferedReader(io.FileIO(path), BLOCK)


def is_companion(name: str) -> bool:
    """Whether a file in a folder or a zip is of a kind that comes with exports and logs, and never holds a chat."""
    return bool(_COMPANION.fullmatch(name))


def is_export_part(member: str) -> bool:
    return PurePosixPath(member.rpartition("!")[2]).name.startswith("conversations")


def _may_be_text(member: zipfile.ZipInfo) -> bool:
    return not (member.is_dir() or is_companion(PurePosixPath(member.filename).name))


def _opened(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> IO[bytes]:
    try:
        return archive.open(member)
    except (RuntimeError, zipfile.BadZipFile):
        raise Unreadable("is encrypted, damaged or packed in an unknown way; unpack the zip first") from None


def _member_text(archive: zipfile.ZipFile, member: zipfile.ZipInfo, limit: int) -> io.BufferedReader:
    return _text(_buffered(_blocks(_opened(archive, member).read, limit)), limit)


def _text(stream: io.BufferedReader, limit: int) -> io.BufferedReader:
    """An archive may hold lines of JSON as they are, so it is refused before they can be read as one broken log."""
    stream = _unpacked(stream, limit)
    head = stream.peek(BLOCK)
    for kind, offset, marks in _UNREAD_ARCHIVES:
        if head.startswith(marks, offset):
            raise NotATranscript(f"is {kind}; unpack it first")
    return _as_utf8(stream)


def _unpacked(stream: io.BufferedReader, limit: int) -> io.BufferedReader:
    head = stream.peek(4)
    if head.startswith(b"\x1f\x8b"):
        return _buffered(_blocks(gzip.GzipFile(fileobj=stream).read1, limit))
    if head.startswith(b"\x28\xb5\x2f\xfd"):
        reader = zstandard.ZstdDecompressor().stream_reader(stream, read_across_frames=True, closefd=False)
        return _buffered(_blocks(reader.read, limit))
    return stream


def _as_utf8(stream: io.BufferedReader) -> io.BufferedReader:
    if (encoding := json.detect_encoding(stream.peek(4)[:4])) == "utf-8-sig":
        stream.read(len(codecs.BOM_UTF8))
    elif encoding != "utf-8":
        texts = codecs.iterdecode(iter(lambda: stream.read(BLOCK), b""), encoding, errors="replace")
        return _buffered(text.encode() for text in texts)
    return stream


def _blocks(read: Callable[[int], bytes], limit: int) -> Iterator[bytes]:
    total = 0
    try:
        while block := read(BLOCK):
            total += len(block)
            if total > limit:
                raise _too_large(limit)
            yield block
    except _DAMAGE:
        raise Unreadable(
            f"after {total} unpacked bytes: the packed data is damaged or cut short; download or copy it again"
        ) from None


def _too_large(limit: int) -> Unreadable:
    return Unreadable(
        f"unpacks to more than the limit of {limit >> 20} MiB; if you trust it, raise STILLROOM_HARVEST_MAX_UNPACKED_MB"
    )


def _buffered(blocks: Iterator[bytes]) -> io.BufferedReader:
    return io.BufferedReader(_Blocks(blocks), BLOCK)


class _Blocks(io.RawIOBase):
    def __init__(self, blocks: Iterator[bytes]) -> None:
        self._blocks = blocks
        self._rest = memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: "WriteableBuffer") -> int:
        target = memoryview(buffer)
        self._rest = self._rest or memoryview(next(self._blocks, b""))
        size = min(len(target), len(self._rest))
        target[:size], self._rest = self._rest[:size], self._rest[size:]
        return size
