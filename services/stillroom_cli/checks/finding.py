from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class CheckResult:
    check: str
    state: Literal["ok", "warn", "fail", "skip"]
    detail: str
    remedy: str | None = None
