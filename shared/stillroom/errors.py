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


class Refusal(StillroomError):
    """A request that was not carried out. The gateway gives each kind its HTTP status."""

    def __init__(self, cause: str, remedy: str, retry_after: float | None = None) -> None:
        super().__init__(f"{cause} {remedy}")
        self.remedy, self.retry_after = remedy, retry_after


class InvalidInput(Refusal):
    """It is wrong as it stands."""


class TooLarge(Refusal):
    """It is past a stated limit."""


class TooSlow(Refusal):
    """It did not arrive in time."""


class NeedsKey(Refusal):
    """It has no valid key."""


class NotAllowed(Refusal):
    """The caller may not do this."""


class Missing(Refusal):
    """What it names does not exist."""


class StateConflict(Refusal):
    """It does not fit the present state of what it names."""


class Overloaded(Refusal):
    """Too much is asked at once."""


class Incomplete(Refusal):
    """A part that it needs is down or behind. Repeating it is safe."""


class UpstreamFailed(Refusal):
    """The proxy's upstream could not be reached."""


class UpstreamTimedOut(Refusal):
    """The proxy's upstream did not answer in time."""
