"""Contexts made in this process by the real pipeline and models, with no store.

`python -m tests.support.contexts FILE…` scores files of scenes; docs/context.md describes them.
"""

import asyncio
import json
import re
import sys
from collections import Counter
from datetime import UTC, datetime, timedelta
from functools import cache
from pathlib import Path

from stillroom.context.choosing import choose
from stillroom.context.scoring import Models
from stillroom.context.selector import Selector
from stillroom.context.showing import Showing
from stillroom.learning.training.cases import request_of
from stillroom.learning.training.remembering import Remembering
from stillroom.model.messages import StoredMessage
from stillroom.model.view import View
from stillroom.providers.classifier import load_classifier
from stillroom.providers.embedders import load_embedder
from stillroom.providers.tokens import TokenCounter
from stillroom.recall.corpus import Corpus
from stillroom.recall.packing import pack
from stillroom.recall.weights import Weights
from stillroom_extraction.choose import load_reader

TODAY = datetime(2026, 6, 1, tzinfo=UTC)

OTHER_CHAT = [
    ["u: Hi there! How are you today?", "a: Hello! I'm doing well. What's on your mind?"],
    ["u: why is the sky blue", "a: Air scatters short wavelengths more than long ones.", "u: huh, neat"],
    ["u: I can't stand jazz fusion, it goes on for ever", "a: That's fair! It isn't for everyone."],
    ["u: Do you think machines will ever be creative?", "a: What a great question! What do you think?"],
    ["u: I collect old postcards of lighthouses", "a: Keep them in acid-free sleeves, away from the sun."],
    ["u: whats the plural of octopus", "a: Octopuses.", "u: thanks", "a: You're welcome! Have a lovely day."],
]


@cache
def _memory():
    async def load():
        embedder = await load_embedder()
        classifier = await load_classifier(embedder)
        return Remembering(embedder, classifier, load_reader(classifier))

    return asyncio.run(load())


@cache
def _counter():
    return TokenCounter.load()


def _session(name, turns, days_ago):
    return [
        StoredMessage(
            tenant="default",
            user_id="ana",
            session_id=name,
            id=f"{name}.{at}",
            role="user" if turn[0] == "u" else "assistant",
            content=turn[2:].strip(),
            created_at=TODAY - timedelta(days=days_ago) + timedelta(minutes=at),
        )
        for at, turn in enumerate(turns)
    ]


@cache
def _other_items():
    messages = [m for at, turns in enumerate(OTHER_CHAT) for m in _session(f"other{at}", turns, 130 - 20 * at)]
    return asyncio.run(_memory().items(messages))


def models(usefulness=None):
    return Models(_memory().classifier.heads, Selector.shipped(), Weights.shipped(), usefulness or {})


def items_after(*sessions, live=()):
    """What is indexed of the sessions, which are three weeks apart among other chat, and of the `live` messages."""
    said = [m for at, turns in enumerate(sessions) for m in _session(f"s{at}", turns, 21 * (len(sessions) - at) - 18)]
    return [*_other_items(), *asyncio.run(_memory().items([*said, *live]))]


def context_after(*sessions, live, max_tokens=1500, usefulness=None):
    """What is packed for the last of the `live` turns, and the near misses. A turn is "u: text" or "a: text"."""
    live = _session("live", [f"u: {live}"] if isinstance(live, str) else live, 0)
    corpus = Corpus(items_after(*sessions, live=live))
    request = asyncio.run(request_of(live[-1].text, live, corpus, TODAY, _memory()))
    choice = choose(corpus, request, View(), models(usefulness), max_tokens)
    showing = Showing(corpus, request, choice, Weights.shipped(), explain=True)
    packed = pack(*showing.threads(), None, [], max_tokens, _counter())
    return packed, showing.left_out(packed)


def prompt_after(*sessions, live, **more):
    return context_after(*sessions, live=live, **more)[0].prompt


def scene_faults(scene):
    prompt = prompt_after(*scene["sessions"], live=scene["live"])

    def holds(pattern):
        return re.search(pattern, prompt, re.IGNORECASE) is not None

    found = [f"lacks {pattern}" for pattern in scene["show"] if not holds(pattern)]
    found += [f"holds {pattern}" for pattern in scene["hide"] if holds(pattern)]
    return found + [f"holds {old} without {new}" for old, new in scene["unless"] if holds(old) and not holds(new)]


def scenes_in(path):
    return [json.loads(line) for line in Path(path).read_text(encoding="utf-8").splitlines()]


if __name__ == "__main__":
    for path in sys.argv[1:]:
        scenes, right = scenes_in(path), Counter()
        for scene in scenes:
            if faults := scene_faults(scene):
                print(f"{scene['name']}: {'; '.join(faults)}")
            right[scene["kind"]] += not faults
        print(f"{path}: {right.total()} of {len(scenes)} right: {dict(right)}")
