"""Failures inside the stack. Their texts name a cause and a remedy, and never hold message text or keys."""


class StillroomError(Exception):
    """The root of every error that Stillroom raises on purpose."""


class SetupError(StillroomError):
    """Settings, downloads or stored data do not let a process start. Shown as one plain message."""


class Unavailable(StillroomError):
    """A store or provider cannot be reached now. Workers wait for it and use up no attempts."""

    def __init__(self, part: str, detail: str = "", retry_after: float | None = None) -> None:
        super().__init__(f"{part} is unavailable" + (f": {detail}" if detail else ""))
        self.part = part
        self.retry_after = retry_after


class Retryable(StillroomError):
    """This attempt failed, and another may not. After the last attempt the entry becomes a dead letter."""


class Unprocessable(StillroomError):
    """Trying again cannot help until someone repairs something. The entry becomes a dead letter at once."""
