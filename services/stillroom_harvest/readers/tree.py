"""The active branch of an export's conversation, where edits and retries are siblings."""

from collections.abc import Mapping

from stillroom_harvest.records import Entry


def branch(nodes: Mapping[str, Entry], leaf: str | None, parent_key: str) -> list[str]:
    """The ids from the root to the leaf. A cycle or a missing parent ends the climb."""
    path: dict[str, None] = {}
    while leaf is not None and leaf in nodes and leaf not in path:
        path[leaf] = None
        leaf = nodes[leaf].get(parent_key)
    return list(reversed(path))
