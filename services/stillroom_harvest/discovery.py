"""Finds the files that may be transcripts."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from stat import S_ISDIR, S_ISREG

from stillroom.model.fields import digest
from stillroom_harvest.findings import FileProblem
from stillroom_harvest.sources import is_companion

_LOG_NAME = re.compile(r".*\.jsonl(\.gz|\.zst)?")
_TOOL_FOLDERS = ("tool-results", "node_modules", "__MACOSX")


@dataclass(frozen=True)
class FoundFile:
    path: Path
    size: int
    stamp: str
    """Taken before the read, so that a write during it shows as a change next time."""


def usual_folders() -> list[Path]:
    def home(variable: str, default: str) -> Path:
        return Path(os.environ.get(variable) or f"~/{default}").expanduser()

    codex = home("CODEX_HOME", ".codex")
    return [
        home("PI_CODING_AGENT_DIR", ".pi/agent") / "sessions",
        home("CLAUDE_CONFIG_DIR", ".claude") / "projects",
        codex / "sessions",
        codex / "archived_sessions",
    ]


def discover(paths: Sequence[Path], problems: list[FileProblem]) -> list[FoundFile]:
    """Each named file, and what the named folders hold. With no paths, the logs in the tools' usual folders."""
    found: dict[Path, FoundFile] = {}
    usual = usual_folders()
    for root in [path.expanduser() for path in paths] or [folder for folder in usual if folder.is_dir()]:
        try:
            mode = root.stat().st_mode
        except OSError as error:
            problems.append(FileProblem.of(root, error))
            continue
        if S_ISDIR(mode):
            # The tools keep other things beside their logs, which are no fault of anyone's.
            only_logs = any(root.resolve().is_relative_to(folder.resolve()) for folder in usual)
            files = [path for path in _walk(root, problems) if not only_logs or _LOG_NAME.fullmatch(path.name)]
        elif S_ISREG(mode):
            files = [root]
        else:
            problems.append(FileProblem(str(root), "is neither a file nor a folder; save it to a file first"))
            continue
        for path in files:
            try:
                if S_ISREG((stat := path.stat()).st_mode):
                    stamp = digest(stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns)
                    found.setdefault(path.resolve(), FoundFile(Path(os.path.abspath(path)), stat.st_size, stamp))
            except OSError as error:
                problems.append(FileProblem.of(path, error))
    return list(found.values())


def _walk(root: Path, problems: list[FileProblem]) -> Iterator[Path]:
    """In the order of names, which for logs puts a session before its forks."""
    for folder, inner, names in os.walk(
        root, onerror=lambda error: problems.append(FileProblem.of(error.filename, error))
    ):
        inner[:] = sorted(name for name in inner if name != ".git" and name not in _TOOL_FOLDERS)
        yield from (Path(folder, name) for name in sorted(names) if not is_companion(name))
