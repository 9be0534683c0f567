"""The dashboard's files, read once. Only these names are ever served, so no request touches the disk."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

from fastapi import Request, Response

from stillroom.model.fields import digest

_FOLDER = Path(__file__).parents[1] / "dashboard" / "static"
# Not from `mimetypes`, which some systems set up to call a script plain text.
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"
)
_HEADERS = {
    "Content-Security-Policy": _POLICY,
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    # Checked on each load, so that an upgrade never mixes old modules with new ones.
    "Cache-Control": "no-cache",
}


class File(NamedTuple):
    text: str
    media_type: str
    tag: str

    def response(self, request: Request) -> Response:
        headers = _HEADERS | {"ETag": self.tag}
        if self.tag in request.headers.get("if-none-match", ""):
            return Response(status_code=304, headers=headers)
        return Response(self.text, media_type=self.media_type, headers=headers)


@cache
def files() -> dict[str, File]:
    texts = {path: path.read_text(encoding="utf-8") for path in _FOLDER.rglob("*") if path.suffix in _TYPES}
    return {
        path.relative_to(_FOLDER).as_posix(): File(text, _TYPES[path.suffix], f'"{digest(text)}"')
        for path, text in texts.items()
    }
