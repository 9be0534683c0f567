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


@pytest.mark.parametrize("text", [GUIDE, "\ufeff" + GUIDE.replace("\n", "\r\n"), GUIDE.replace("\n", "\r")])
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
