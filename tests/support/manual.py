"""The README and the pages under docs/, taken apart."""

import re
import textwrap
from pathlib import Path

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]

_BLOCK = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)


def blocks(page, *languages):
    """The language and the code of each fenced block in one of these languages."""
    found = _BLOCK.findall(page.read_text())
    return [(language, textwrap.dedent(code)) for language, code in found if language in languages]


def prose(page):
    return _BLOCK.sub("", page.read_text())
