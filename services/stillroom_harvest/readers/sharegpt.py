"""ShareGPT records, cleaned or as they were scraped from the page."""

import html
import re

from stillroom_harvest.conversation import Speaker
from stillroom_harvest.readers.plain import PlainReader
from stillroom_harvest.records import Entry

_SCRAPED = re.compile(r"\s*<(?:div|p)[ >]")
_CODE_HEADER = re.compile(r"<pre\b(?:(?!<code\b|</?pre\b).)*<code\b[^<>]*>", re.DOTALL)
_BUTTON = re.compile(r"<button\b(?:(?!</?button\b).)*</button>", re.DOTALL)
_TAG = re.compile(r"<(/?[a-zA-Z][a-zA-Z0-9]*+)[^<>]*>")
_BREAKS = {"br": "\n", "li": "\n- ", "/tr": "\n", "/td": " ", "/th": " ", "/div": "\n", "/pre": "\n```\n\n"}
_BREAKS |= dict.fromkeys(("/p", "/ul", "/ol", "/h1", "/h2", "/h3", "/h4", "/table"), "\n\n")
_COPY_CODE = re.compile(r"```\s?([\w+#-]*?)(?:Copy code)+`?")
_COPY_COUNT = re.compile(r"Copy\d+ chars / \d+ words")
# The counter is glued to the text or has a line to itself, which tells it from "3 / 4 of a cup".
_VERSION = re.compile(r"(\d{1,2}) / (\d{1,2})(?=[^\W\d_]|\n|\Z)")
_BLANK_LINES = re.compile(r"\n{3,}")


class ShareGPT(PlainReader):
    name = "sharegpt"
    key = "conversations"

    @staticmethod
    def recognises(entry: Entry) -> bool:
        items = entry.get("conversations")
        if isinstance(items, list):
            return any(isinstance(item, dict) and ("from" in item or "role" in item) for item in items)
        items = entry.get("messages")
        first = items[0] if isinstance(items, list) and items else entry
        return isinstance(first, dict) and "from" in first and "value" in first

    def clean(self, role: Speaker, text: str) -> str:
        # Only replies were rendered. HTML in a prompt is what the person typed.
        if role == "assistant" and _SCRAPED.match(text) and text.rstrip().endswith(">"):
            text = _from_html(text)
        if "Copy" in text:
            text = _COPY_COUNT.sub("", _COPY_CODE.sub("```\\1\n", text))
        if text[:1].isdigit() and (counter := _VERSION.match(text)) and int(counter[1]) <= int(counter[2]):
            text = text[counter.end() :]
        return text


def _from_html(text: str) -> str:
    text = _BUTTON.sub("", _CODE_HEADER.sub("\n```\n", text))
    text = _TAG.sub(lambda tag: _BREAKS.get(tag[1].lower(), ""), text)
    return _BLANK_LINES.sub("\n\n", html.unescape(text)).strip()
