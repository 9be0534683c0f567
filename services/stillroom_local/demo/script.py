"""What is said and asked. Everything else that the demo shows comes from the running stack."""

from dataclasses import dataclass

USER = "mira"


@dataclass(frozen=True)
class DemoChat:
    session_id: str
    days_ago: int
    turns: list[tuple[str, str]]


@dataclass(frozen=True)
class DemoQuestion:
    text: str
    expect: str | None
    """Words that a current memory in its context must hold; None where no memory should be needed."""


OVER_HTTP = DemoChat(
    "getting-started",
    days_ago=40,
    turns=[
        ("user", "Hi there!"),
        ("user", "I live in Porto. I work as a marine biologist."),
        ("assistant", "Nice to meet you! What can I help with?"),
        ("user", "I'm allergic to peanuts."),
        ("user", "my old Fiat is due an oil change, which grade does it take?"),
        ("assistant", "Usually 5W-40. The handbook will say for sure."),
        ("user", "I prefer Python for data analysis."),
        ("assistant", "For tide-gauge readings, resample to hourly means with pandas before you fit the harmonics."),
        ("user", "ok thanks"),
    ],
)

ON_THE_STREAM = DemoChat(
    "moving-house",
    days_ago=6,
    turns=[
        ("user", "I moved to Bergen."),
        ("user", "My sister Ines lives in Madrid."),
        ("user", "What if I bought a sailing boat?"),
        ("user", "haha"),
        ("user", "sold the car before I left, it's the tram every day now. is there a monthly ticket?"),
        ("assistant", "Yes, a 30-day ticket in the Skyss app is the cheapest way."),
    ],
)

NEW_SESSION = "today"
MAX_TOKENS = 260
QUESTIONS = [
    DemoQuestion("Where do I live now?", "Bergen"),
    DemoQuestion("When is my Fiat due for a service?", "sold the car"),  # a change that was said sideways
    DemoQuestion("Suggest a snack for my boat trip.", "peanuts"),  # a constraint that the question does not mention
    DemoQuestion("How did you say I should prepare the tide-gauge readings?", "hourly means"),
    DemoQuestion("ok back. where were we", "monthly ticket"),
    DemoQuestion("thanks!", None),
]
