"""Anthropic's memory tool. Each of its files is a memory whose key is the file's path."""

import posixpath
from collections.abc import Mapping

from anthropic.lib.tools import BetaAbstractMemoryTool, ToolError
from anthropic.types import beta

from stillroom.client.clients import Stillroom
from stillroom.model.memories import Memory

_ROOT, _TYPE = "/memories", "file"


class StillroomMemoryTool(BetaAbstractMemoryTool):
    """Pass it in the `tools` of `client.beta.messages.tool_runner`."""

    def __init__(self, client: Stillroom, *, user_id: str | None = None) -> None:
        super().__init__()
        self._client, self._user_id = client, user_id

    def view(self, command: beta.BetaMemoryTool20250818ViewCommand) -> str:
        path, files = _checked(command.path), self._under(command.path)
        if path not in files:
            return "\n".join([f"Files in {path}:", *(f"{len(_text(files[name]))}\t{name}" for name in sorted(files))])
        first, last = command.view_range or (1, -1)
        lines = list(enumerate(_text(files[path]).split("\n"), 1))[max(first, 1) - 1 : None if last == -1 else last]
        return "\n".join(f"{number:6}\t{line}" for number, line in lines)

    def create(self, command: beta.BetaMemoryTool20250818CreateCommand) -> str:
        return self._write(command.path, command.file_text)

    def str_replace(self, command: beta.BetaMemoryTool20250818StrReplaceCommand) -> str:
        text = self._read(command.path)
        if (times := text.count(command.old_str)) != 1:
            raise ToolError(f"old_str stands {times} times in {command.path}. Give a text that stands there once.")
        return self._write(command.path, text.replace(command.old_str, command.new_str))

    def insert(self, command: beta.BetaMemoryTool20250818InsertCommand) -> str:
        lines = self._read(command.path).split("\n")
        if not 0 <= command.insert_line <= len(lines):
            raise ToolError(f"insert_line must be from 0 to {len(lines)}.")
        lines.insert(command.insert_line, command.insert_text.removesuffix("\n"))
        return self._write(command.path, "\n".join(lines))

    def delete(self, command: beta.BetaMemoryTool20250818DeleteCommand) -> str:
        if _checked(command.path) == _ROOT:
            raise ToolError(f"{_ROOT} itself cannot be deleted. Name a file or a folder in it.")
        self._forget(self._under(command.path))
        return f"Deleted {command.path}."

    def rename(self, command: beta.BetaMemoryTool20250818RenameCommand) -> str:
        old, new, files = _checked(command.old_path), _checked(command.new_path), self._under(command.old_path)
        if new == _ROOT or self._find(new):
            raise ToolError(f"{new} exists already. Choose another path, or delete it first.")
        for name, memory in files.items():
            self._write(new + name.removeprefix(old), _text(memory))
        self._forget(files)
        return f"Renamed {old} to {new}."

    def clear_all_memory(self) -> str:
        """Deletes the tool's files, and no other memory."""
        self._forget(self._find(_ROOT))
        return "Deleted all files."

    def _find(self, path: str) -> dict[str, Memory]:
        files = self._client.memories(user_id=self._user_id, type=_TYPE)
        return {file.key: file for file in files if file.key and f"{file.key}/".startswith(f"{path}/")}

    def _under(self, path: str) -> dict[str, Memory]:
        """The file at this path, or all in this folder."""
        if not (files := self._find(_checked(path))) and _checked(path) != _ROOT:
            raise ToolError(f"{path} does not exist. View {_ROOT} to see what does.")
        return files

    def _read(self, path: str) -> str:
        if (file := self._under(path).get(_checked(path))) is None:
            raise ToolError(f"{path} is a folder. Name a file.")
        return _text(file)

    def _write(self, path: str, text: str) -> str:
        if (path := _checked(path)) == _ROOT:
            raise ToolError(f"{_ROOT} is a folder. Name a file in it.")
        # A memory cannot be blank.
        shown, metadata = (text, None) if text.strip() else (f"{path} is empty.", {"blank": text})
        self._client.remember(shown, user_id=self._user_id, key=path, type=_TYPE, metadata=metadata)
        return f"Saved {path}."

    def _forget(self, files: Mapping[str, Memory]) -> None:
        for file in files.values():
            self._client.forget(file.id, user_id=self._user_id)


def _checked(path: str) -> str:
    if not f"{posixpath.normpath(path)}/".startswith(f"{_ROOT}/"):
        raise ToolError(f"{path} is outside {_ROOT}. Give a path that starts with it.")
    return posixpath.normpath(path)


def _text(file: Memory) -> str:
    return str(file.metadata.get("blank", file.text))
