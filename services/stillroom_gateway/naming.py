"""The ids that a request gives in `X-Stillroom-*` headers, or in the fields of another API."""

from collections.abc import Mapping

from stillroom.errors import InvalidInput
from stillroom.model.api import MAX_SPACES
from stillroom.model.fields import MAX_ID_CHARACTERS


def id_in_header(headers: Mapping[str, str], name: str) -> str | None:
    value = headers.get(f"x-stillroom-{name}", "")
    return _id(value.encode("latin-1").decode(errors="surrogateescape"), f"The header X-Stillroom-{name}")


def spaces_in_header(headers: Mapping[str, str]) -> list[str]:
    """Separated by commas."""
    value = headers.get("x-stillroom-spaces", "").encode("latin-1").decode(errors="surrogateescape")
    spaces = [name for part in value.split(",") if (name := _id(part.strip(), "A space in X-Stillroom-Spaces"))]
    if len(spaces) > MAX_SPACES:
        raise InvalidInput(f"X-Stillroom-Spaces names more than the limit of {MAX_SPACES} spaces.", "Name fewer.")
    return spaces


def id_in_field(name: str, value: object) -> str | None:
    return _id(str(value), f"The field {name}") if type(value) in (str, int) else None


def _id(value: str, where: str) -> str | None:
    if len(value) > MAX_ID_CHARACTERS:
        raise InvalidInput(f"{where} is longer than the limit of {MAX_ID_CHARACTERS} characters.", "Shorten it.")
    if value != value.encode(errors="ignore").decode():
        raise InvalidInput(f"{where} is not valid UTF-8.", "Encode it so.")
    return value or None
