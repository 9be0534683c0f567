"""The whole stack on one machine, with no Docker."""

from stillroom_local.launch import running

__all__ = ["running"]
