"""The Contract's limits, and the field types that enforce them."""

import hashlib
import json
import re
from datetime import UTC, datetime
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, StringConstraints, ValidationInfo
from pydantic_core import PydanticUseDefault

MAX_MESSAGE_BYTES = 1 << 20
MAX_REQUEST_BYTES = 16 << 20
MAX_MESSAGES = 1000
MAX_ID_CHARACTERS = 256
MAX_METADATA_BYTES = 16 << 10
MAX_METADATA_LEVELS = 8
MAX_PAGE = 1000

Lane = Literal["live", "bulk"]
Visibility = Literal["shared", "private"]

_NUMBER = re.compile(r"[+-]?\d+(\.\d+)?")
_EPOCH_SECONDS = (6e8, 7e9)  # 1989 to 2191. Outside it a number is more likely a date written without dashes.
_TIME_REMEDY = "write ISO 8601 such as 2026-03-01T09:00:00+01:00, or epoch seconds or milliseconds"


def digest(*parts: str | int | None) -> str:
    """A deterministic id of 32 hex digits. No choice of separators inside the parts makes two of them collide."""
    return hashlib.blake2b(json.dumps(parts).encode(), digest_size=16).hexdigest()


def now() -> datetime:
    return datetime.now(UTC)


def to_json(value: object) -> bytes:
    """Compact JSON, refusing by name what cannot be stored faithfully."""
    try:
        return json.dumps(value, ensure_ascii=False, allow_nan=False, separators=(",", ":")).encode()
    except UnicodeEncodeError:
        raise ValueError("holds a lone surrogate, which is not valid Unicode; remove or replace it") from None
    except ValueError:
        raise ValueError("holds NaN or Infinity, which JSON does not allow; send null or a string") from None


def read_time(value: object) -> datetime:
    """Read a time as people send it, keeping its UTC offset. With no zone it is UTC."""
    if isinstance(value, str) and _NUMBER.fullmatch(value.strip()):
        value = float(value)
    if isinstance(value, int | float) and not isinstance(value, bool):
        for unit in (1, 1000):
            if _EPOCH_SECONDS[0] * unit <= value < _EPOCH_SECONDS[1] * unit:
                return datetime.fromtimestamp(value / unit, UTC)
        raise ValueError(f"is not a plausible epoch time; {_TIME_REMEDY}")
    if isinstance(value, str):
        try:
            value = datetime.fromisoformat(value.strip().upper().removesuffix(" UTC"))
        except ValueError:
            raise ValueError(f"is not a time that can be read safely; {_TIME_REMEDY}") from None
    if not isinstance(value, datetime):
        raise ValueError(f"is not a time; {_TIME_REMEDY}")
    if not 1900 <= value.year <= 2999:
        raise ValueError("lies outside the years 1900 to 2999; correct it or leave it out")
    offset = value.utcoffset()
    if offset is not None and offset.total_seconds() % 60:
        raise ValueError(f"has a UTC offset that is not whole minutes; {_TIME_REMEDY}")
    return value if offset is not None else value.replace(tzinfo=UTC)


def deeper_than(value: object, levels: int) -> bool:
    if not isinstance(value, dict | list):
        return False
    inner = value.values() if isinstance(value, dict) else value
    return levels == 0 or any(deeper_than(item, levels - 1) for item in inner)


def _checked_metadata(value: dict[str, Any]) -> dict[str, Any]:
    if value and deeper_than(value, MAX_METADATA_LEVELS):
        raise ValueError(f"is nested deeper than the limit of {MAX_METADATA_LEVELS} levels; flatten it")
    if value and len(to_json(value)) > MAX_METADATA_BYTES:
        raise ValueError(f"is larger than the limit of 16 KiB ({MAX_METADATA_BYTES} bytes); send less")
    return value


def null_as_default(model: type[BaseModel], value: object, info: ValidationInfo) -> object:
    """Clients in many languages send null for what they leave out."""
    if value is None:
        field = model.model_fields[str(info.field_name)]
        if field.default is not None and not field.is_required():
            raise PydanticUseDefault
    return value


def metadata_tags(metadata: dict[str, Any]) -> list[str]:
    """One opaque tag for each top-level pair, so that stores match any key, `$` and dots included."""
    return [digest(key, json.dumps(value, sort_keys=True)) for key, value in metadata.items()]


Id = Annotated[str, StringConstraints(min_length=1, max_length=MAX_ID_CHARACTERS)]
Title = Annotated[str, StringConstraints(max_length=1000)]
Time = Annotated[datetime, BeforeValidator(read_time)]
Metadata = Annotated[dict[str, Any], AfterValidator(_checked_metadata)]
Importance = Annotated[float, Field(ge=0, le=1, allow_inf_nan=False)]
