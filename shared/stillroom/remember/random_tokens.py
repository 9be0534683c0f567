"""Finds keys whose issuer we do not know, by their being long and random. Digests, ids and links are no keys."""

import re
from collections.abc import Iterator
from itertools import pairwise

_TOKEN = re.compile(r"(?<![\w+/\\@%-])[\w+/-]{20,200}+={0,2}(?![\w+/@-]|\.[a-z]{2,4}\b)", re.ASCII)
_LINK = re.compile(r"(?:://|www\.)[!-~]+")
_PUBLIC = re.compile(r"(?:toolu|call|msg|req|resp|chatcmpl|cus|evt|sha\d+|md5|commit)[_-]|AAAA[BCE]|/", re.IGNORECASE)
_NAMED_AS_PUBLIC = re.compile(
    r"(?:\b(?:order|tracking|invoice|ticket|serial|ref|reference|hash|digest|checksum|commit)|(?<![a-z])id)\b"
    r"[^\d\n]{0,14}$",
    re.IGNORECASE,
)
_HEX = re.compile(r"[0-9a-f]+|[0-9A-F]+")
_SYLLABLES = re.compile(r"[A-Z]?(?=[a-z]{0,2}[aeiouy])[a-z]{3,}|(?<![^_/-])[A-Z]{3,}(?![^_/-])")
_SHORTEST_BODY = 16
_SHORTEST_HEX_KEY = 32
_FEWEST_CHANGES = 5
_MOST_IN_WORDS = 0.55


def random_tokens(text: str) -> Iterator[tuple[int, int]]:
    tokens = [token for token in _TOKEN.finditer(text) if not _PUBLIC.match(token[0]) and _is_random(token[0])]
    links = _LINK.finditer(text)
    link = next(links, None) if tokens else None
    for token in tokens:
        while link and link.end() <= token.start():
            link = next(links, None)
        in_link = link and link.start() < token.end()
        if not in_link and not _NAMED_AS_PUBLIC.search(text, max(token.start() - 30, 0), token.start()):
            yield token.span()


def _is_random(token: str) -> bool:
    parts = re.split(r"[_+/=-]", token)
    body = max(parts, key=len)
    if len(body) >= _SHORTEST_BODY and _HEX.fullmatch(body):
        # Alone it is most often a digest. After a prefix, as in "acme_live_", it is a key.
        return len(body) >= _SHORTEST_HEX_KEY and f"_{body}" in token and "/" not in token
    if len(body) >= _SHORTEST_BODY and sum(a.isdigit() != b.isdigit() for a, b in pairwise(body)) >= _FEWEST_CHANGES:
        return "/" not in token or _has_no_words(token)
    return _has_no_words(body if len(body) >= _SHORTEST_BODY and "/" not in token else token)


def _has_no_words(token: str) -> bool:
    """A name in code mixes cases too, but most of its letters are in words, and it changes case less often."""
    capitals_after_small = sum(a.islower() and b.isupper() for a, b in pairwise(token))
    in_words = sum(map(len, _SYLLABLES.findall(token)))
    return capitals_after_small * 12 >= len(token) and in_words < _MOST_IN_WORDS * len(token)
