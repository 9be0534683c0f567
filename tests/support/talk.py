"""Seeded, made-up conversations, for load."""

import random
from datetime import UTC, datetime, timedelta

START = datetime(2025, 1, 6, 9, tzinfo=UTC)

_WORDS = {
    "town": "Leeds York Porto Ghent Lyon Graz Turku Cork Bergen Split Bilbao Utrecht",
    "thing": "kiln canoe telescope banjo loom tandem greenhouse lathe beehive accordion kayak camera",
    "food": "ramen figs lentils oysters dumplings sourdough chillies halloumi quinces mussels",
    "firm": "Alderworks Brightmoor Cindergate Dunlin Eastwick Fenwright Gullhaven Hollowell",
    "name": "Mira Tomas Ines Kofi Yuna Piet Sana Odile Ravi Greta",
    "kin": "sister brother cousin neighbour aunt uncle colleague",
    "topic": "budget schedule contract migration garden renovation syllabus itinerary inventory rehearsal audit",
    "part": "draft estimate checklist timeline summary prototype survey appendix forecast",
    "mood": "late tidy risky cheap unclear solid ambitious fragile generous",
    "day": "Monday Tuesday Wednesday Thursday Friday Saturday Sunday",
}
_CHOICES = {name: words.split() for name, words in _WORDS.items()}
_TELLS = (
    "I live in {town} now.",
    "I work at {firm}.",
    "I really like {food}.",
    "I don't like {food} any more.",
    "I bought a {thing} yesterday.",
    "My {kin} {name} lives in {town}.",
)
_CHATS = (
    "The {part} for the {topic} looks {mood}, and {name} wants it changed before {day}. Could section {n} be shorter?",
    "What would it cost to ship a {thing} from {town}, if {firm} handles the {topic} and order {n} goes out on {day}?",
    "{name} said the {topic} in {town} was {mood}, mostly because the {part} left out the {food} for table {n}.",
)
_ANSWERS = (
    "Start with the {part}: it shows where the {topic} is {mood}. Then ask {name} to confirm item {n} by {day}.",
    "A {thing} from {town} usually takes {n} days. {firm} can add it to the {topic}, though the {part} may be {mood}.",
    "For {day}, {food} would suit {n} guests. The {part} of the {topic} should say who brings the {thing}.",
)
_QUESTIONS = (
    "What did {name} say about the {part} for the {topic}?",
    "How long does a {thing} take from {town}?",
    "Which {food} did we plan for {day}?",
    "Why was the {topic} at {firm} so {mood}?",
)


def _filled(templates, chance):
    words = {name: chance.choice(choices) for name, choices in _CHOICES.items()}
    return chance.choice(templates).format(n=chance.randrange(2, 999), **words)


def question(chance):
    return _filled(_QUESTIONS, chance)


def conversation(seed, turns, session_length=20):
    """Sessions as (session id, messages). About one message in five states a fact."""
    chance, sessions = random.Random(seed), {}
    for number in range(turns):
        templates = _ANSWERS if number % 2 else _TELLS if chance.random() < 0.4 else _CHATS
        session = number // session_length
        message = {
            "id": f"m{number}",
            "role": "assistant" if number % 2 else "user",
            "content": _filled(templates, chance),
            "created_at": (START + timedelta(hours=6 * session, seconds=number)).isoformat(),
        }
        sessions.setdefault(f"s{session}", []).append(message)
    return list(sessions.items())


def book(characters, seed=0):
    """Paragraphs of everyday talk, as one long paste."""
    turns = (turn["content"] for _, own in conversation(f"book{seed}", characters // 20) for turn in own)
    return "".join(text + (" " if number % 8 else "\n\n") for number, text in enumerate(turns, 1))[:characters]
