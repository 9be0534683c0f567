"""Names the repository that a coding session ran in, the same for each of its worktrees."""

import re
from functools import lru_cache
from pathlib import Path

# Where agents and editors put worktrees: REPO/.claude/worktrees/NAME, REPO/.worktrees/NAME, REPO.worktrees/NAME.
_NESTED_WORKTREE = re.compile(r"(/\.claude/|/\.|\.)worktrees/.*")
_CODEX_WORKTREE = re.compile(r"/\.codex/worktrees/[^/]+/([^/]+)")
_HOME = re.compile(r"(\w:)?(/(home|Users)/[^/]+|/root)?")


@lru_cache(maxsize=1024)
def project_of(cwd: str | None, remote: str | None = None) -> str | None:
    """The main work tree's folder name. Where the folder is gone, the remote's name, or a guess from the path."""
    if not cwd:
        return _name(remote) if remote else None
    try:
        if Path(cwd).is_absolute() and (repository := _repository(Path(cwd))):
            return _name(repository.as_posix())
    except (OSError, ValueError):
        pass  # An unreadable folder is named from its path, like one that is gone.
    path = cwd.replace("\\", "/").rstrip("/")
    if match := _CODEX_WORKTREE.search(path):
        return match.group(1)
    if remote:
        return _name(remote)
    if _HOME.fullmatch(path) or path == Path.home().as_posix():
        return None
    return _name(_NESTED_WORKTREE.sub("", path))


def _name(path: str) -> str | None:
    return re.split(r"[/:]", path.rstrip("/"))[-1].removesuffix(".git") or None


def _repository(cwd: Path) -> Path | None:
    for folder in (cwd, *cwd.parents):
        # A home folder under version control is not the project of everything below it.
        if folder == Path.home():
            return None
        git = folder / ".git"
        if git.is_dir():
            return folder.resolve()
        if git.is_file():
            linked = (folder / git.read_text().strip().removeprefix("gitdir:").strip()).resolve()
            if linked.parent.name != "worktrees":
                return folder  # a submodule
            common = linked.parent.parent
            return common.parent if common.name.startswith(".") else common
    return None
