"""Puts Markdown and text files in as documents."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import typer

from stillroom.errors import StillroomError
from stillroom_cli.common import count, note, one_line, show

if TYPE_CHECKING:
    from stillroom import Stillroom

SUFFIXES = (".md", ".markdown", ".mdx", ".txt")


def add_documents(
    memory: "Stillroom", paths: Sequence[Path], project: str | None, metadata: dict[str, Any] | None
) -> None:
    """A file that cannot be read does not stop the others."""
    from stillroom import InvalidRequest

    files, done = {document_name(path): path for path in _files(paths)}, {}
    for name, path in files.items():
        try:
            done[name] = memory.put_document(name, _text(path), project=project, metadata=metadata)
        except (InvalidRequest, ValueError, OSError) as error:
            note(f"stillroom: {one_line(name)}: {one_line(getattr(error, 'strerror', None) or error)}")
    lines = [
        f"{one_line(name)}: {count(one.added, 'passage')} added, {one.removed:,} removed, {one.unchanged:,} unchanged."
        for name, one in done.items()
    ]
    show({"documents": done}, "\n".join(lines))
    if len(done) < len(files):
        raise typer.Exit(1)


def document_name(path: Path | str) -> str:
    return Path(os.path.normpath(path)).as_posix()


def _files(paths: Sequence[Path]) -> Iterator[Path]:
    for path in paths:
        inside = (one for one in sorted(path.rglob("*")) if one.suffix.lower() in SUFFIXES and one.is_file())
        shown = [one for one in inside if not any(part.startswith(".") for part in one.relative_to(path).parts)]
        if path.is_dir() and not shown:
            raise StillroomError(f"{path} holds no file that ends in {', '.join(SUFFIXES)}. Name a file.")
        yield from shown or [path]


def _text(path: Path) -> str:
    from stillroom.model.fields import MAX_MESSAGE_BYTES

    if path.stat().st_size > MAX_MESSAGE_BYTES:
        raise ValueError("It is over the limit of 1 MiB. Split it into several files.")
    try:
        text = path.read_text("utf-8-sig")
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise ValueError("It is not UTF-8 text. Save it as Markdown or plain text, in UTF-8.")
    if not text.strip():
        raise ValueError("It is empty. To take a document out, use `stillroom erase document`.")
    return text
