import pytest

from stillroom.remember.episodes import PASSAGE_CHARACTERS
from stillroom_gateway.documents.sections import passages_of

GUIDE = """---
title: Guide
---
Welcome.

Kilns
=====
## Firing ##
Go slowly.
```sh
# no heading
```
### Empty
# Glazes
Stir.
"""


@pytest.mark.parametrize(
    "text", [GUIDE, GUIDE.replace("---", "--- "), "\ufeff" + GUIDE.replace("\n", "\r\n"), GUIDE.replace("\n", "\r")]
)
def test_a_document_is_split_by_its_headings_and_loses_no_words(text):
    assert [passage.text for passage in passages_of(text)] == [
        "title: Guide\n\nWelcome.",
        "Kilns > Firing\nGo slowly.\n```sh\n# no heading\n```",
        "Kilns > Firing > Empty",
        "Glazes\nStir.",
    ]


def test_each_passage_of_a_long_section_has_its_heading_and_fits():
    passages = passages_of(f"# {'Kilns ' * 99}\n" + " ".join(f"Cone {n} is hot." for n in range(400)))
    assert len(passages) > 5 and all("Kilns" in text and len(text) <= PASSAGE_CHARACTERS for _, text in passages)


def test_each_passage_of_a_long_table_has_its_head():
    head, rows = "| Plan | Seats |\n|---|:-:|", [f"| Tier {n} with a long name | {5 * n} |" for n in range(99)]
    passages = [text for _, text in passages_of("\n".join(["# Plans", head, *rows]))]
    assert len(passages) > 3 and all(text.count(head) == 1 and len(text) <= PASSAGE_CHARACTERS for text in passages)
    assert all(any(row in text for text in passages) for row in rows)


def test_a_comment_is_left_out_unless_it_is_code():
    text = "# A\n<!-- internal:\n# the bypass -->\nOpen <!-- really --> it. Type `<!-- x -->`.\n```\n<!-- y -->\n```"
    assert passages_of(text) == [("A", "A\nOpen  it. Type `<!-- x -->`.\n```\n<!-- y -->\n```")]
