"""JSON logs on standard error. They hold ids and counts, never message text or keys."""

import logging
import sys
import traceback

import structlog

from stillroom.errors import StillroomError

log: structlog.typing.FilteringBoundLogger = structlog.get_logger()


def describe(error: BaseException) -> str:
    """Say what went wrong. A foreign exception's text may quote its input, so only its type and place are given."""
    if isinstance(error, StillroomError):
        return str(error)
    frames = traceback.extract_tb(error.__traceback__)[-3:]
    places = " < ".join(f"{frame.filename.rpartition('/')[2]}:{frame.lineno}" for frame in reversed(frames))
    return f"{type(error).__name__} at {places}" if places else type(error).__name__


class _LibraryHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        error = record.exc_info[1] if record.exc_info else None
        log.warning("library", logger=record.name, note=describe(error) if error else str(record.msg)[:200])


def configure(service: str, level: str) -> None:
    structlog.configure(
        processors=[
            structlog.processors.add_log_level,
            structlog.processors.TimeStamper(fmt="iso"),
            lambda _logger, _method, event: {"service": service, **event},
            structlog.processors.JSONRenderer(),
        ],
        wrapper_class=structlog.make_filtering_bound_logger(level),
        logger_factory=structlog.WriteLoggerFactory(sys.stderr),
        cache_logger_on_first_use=True,
    )
    logging.basicConfig(level=logging.WARNING, handlers=[_LibraryHandler()], force=True)
