import html
import json
import textwrap

import pytest

from stillroom.remember.echo import echo_spans, without_echoes
from tests.unit.test_packing import episode, fact, pack, turn

OWN = "I moved to Tromsø."


class Words:
    additive = False

    def count(self, text):
        return len(text.split())


BLOCK = pack(
    [fact("Is a zebra keeper.")],
    [episode("I feed the zebra.\n\nThe zebra bites.", speaker="Ola"), fact("Likes zebra prints.", undated=True)],
    "About a zebra.",
    [turn("a", "My zebra is ill."), turn("b", "Poor zebra.", "assistant")],
    500,
    Words(),
).prompt


@pytest.mark.parametrize(
    "change",
    [
        str,
        lambda block: textwrap.indent(block, "    "),
        lambda block: textwrap.indent(block, "> "),
        lambda block: block.replace("\n", "\r\n"),
        lambda block: " ".join(block.split()),
        lambda block: textwrap.fill(block, 50, break_on_hyphens=False),
        json.dumps,
        html.escape,
    ],
)
def test_a_block_is_found_however_it_was_laid_out(change):
    rest = without_echoes(f"Before.\n{change(BLOCK)}\n{OWN}")
    assert "zebra" not in rest and "Before." in rest and OWN in rest


@pytest.mark.parametrize("margin", ["", "  ", "> "])
def test_a_block_cut_off_anywhere_leaves_only_the_writers_words(margin):
    for cut in range(len(BLOCK)):
        for part in (BLOCK[:cut], BLOCK[cut:]):
            rest = without_echoes(f"{textwrap.indent(part, margin)}\n\n{OWN}")
            assert "zebra" not in rest and OWN in rest, cut


def test_words_between_a_cut_block_and_a_whole_one_survive():
    rest = without_echoes(f"{BLOCK[:130]}\n{OWN}\n{BLOCK}")
    assert rest.strip() == OWN


def test_talking_about_a_tag_hides_only_the_tag():
    assert OWN in without_echoes(f"What is <stillroom-memories> for? {OWN}")
    assert OWN in without_echoes(f"{OWN} And what is </stillroom-memories> for?")
    assert echo_spans("I run stillroom-gateway.\n[user] hello\n| a | b |") == []
