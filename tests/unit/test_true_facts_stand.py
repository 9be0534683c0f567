"""Sentences that look like a change and are none, beside those that are."""

import pytest

from stillroom.remember.episodes import episodes_of
from stillroom.remember.secrets import answered_secrets
from tests.support.fact_cases import facts_of, turns_of

NO_CHANGE = {
    "I live in Ghent.": [
        "I moved to Marketing last month.",
        "I moved to Payroll.",
        "They reorganised us and I moved to Procurement.",
        "I live in PowerPoint these days.",
        "I live in Jira now.",
        "I basically live in Excel.",
        "I'm based in Berlin this week.",
        "I'm living in Lisbon for the summer.",
        "In Skyrim I live in Whiterun.",
        "I live near the Aldi.",
    ],
    "I work at Siemens.": [
        "I work at home on Fridays.",
        "I work at Starbucks on Saturdays.",
        "I don't work at Siemens on Fridays.",
        "I joined Strava yesterday.",
        "I joined Netflix yesterday.",
        "I just joined PureGym.",
        "I joined Anna yesterday at the pub.",
        "I left Siemens at 6pm today.",
        "I started at the gym yesterday.",
        "I got fired up about Rust.",
        "I retired the old server.",
        "I resigned myself to using Java.",
    ],
    "My name is Ines.": [
        "My name is misspelled on the ticket.",
        "My name is Portuguese.",
        "I'm called into meetings all day.",
        "I'm Team Android.",
        "I'm Latina.",
        "Hi, I'm Sikh.",
        "Actually I'm Basque.",
    ],
    "I play tennis.": ["I can't play tennis this week.", "I don't play tennis until June."],
    "I use Vim.": ["I quit Vim by typing :q.", "I switched to Emacs for a bit."],
    "I use Postgres for analytics.": ["I stopped Postgres.", "I migrated billing from Postgres to CockroachDB."],
    "I need to pay the rent.": ["I paid the rent last March."],
    "I'm married.": ["I'm separated from my luggage."],
    "I'm from Leeds.": ["I come from Java, so Rust feels odd."],
    "I earn 50k.": ["I earn 200 a month from Etsy."],
    "I speak German.": ["I don't speak German well."],
    "I take yoga classes.": ["I cancelled my yoga class tomorrow."],
    "I have two cats.": ["I have one cat on my lap."],
    "My office is in Leeds.": ["My office is on fire."],
    "Always answer in French.": ["Always write commit messages in English."],
}
CHANGE = {
    "I live in Ghent.": [
        "I have lived in York for six months.",
        "In March I moved to York.",
        "I never lived in Ghent.",
    ],
    "I work at Siemens.": ["I joined Stripe as a designer.", "I left Siemens last week.", "I retired last month."],
    "My name is Ines.": ["my name is mark", "My name is not Ines.", "my name isn't Ines, it's Agnes", "I'm not Ines."],
    "I'm allergic to walnuts.": [
        "I was never allergic to walnuts.",
        "Turns out I'm not actually allergic to walnuts.",
        "I don't have a walnut allergy.",
        "I never said I was allergic to walnuts.",
    ],
    "I'm allergic to penicillin.": [
        "Sorry, it's my son who is allergic to penicillin, not me.",
        "My wife is the one with the penicillin allergy, not me.",
        "I'm not the one who is allergic to penicillin.",
        "Oops, I meant my daughter, not me.",
    ],
    "I'm vegan.": ["I have never been vegan.", "no I'm not vegan"],
    "I drink coffee.": ["I gave up coffee for good.", "I don't drink coffee these days."],
    "I work at Acme.": [
        "I left Acme after 10 years.",
        "I left Acme late last year.",
        "I joined Globex on the web team.",
    ],
    "I smoke.": ["I quit smoking after 12 years.", "I quit smoking at 40."],
    "I have two cats.": ["I have three cats at home."],
    "I use Postgres for billing.": ["I migrated billing from Postgres to CockroachDB."],
    "Always answer in French.": [
        "Actually, answer in English from now on.",
        "Stop answering in French, use English from now on.",
        "Never answer in French again.",
    ],
}


def pairs(table):
    return [(earlier, later) for earlier, laters in table.items() for later in laters]


def stands(earlier, later):
    (fact,) = facts_of(earlier)
    return fact.id in {each.id for each in facts_of(earlier, later)}


@pytest.mark.parametrize(("earlier", "later"), pairs(NO_CHANGE))
def test_what_only_looks_like_a_change_retires_nothing(earlier, later):
    assert stands(earlier, later)


@pytest.mark.parametrize(("earlier", "later"), pairs(CHANGE))
def test_a_change_retires_the_old_fact(earlier, later):
    assert not stands(earlier, later)


@pytest.mark.parametrize(
    ("earlier", "later", "day"),
    [
        ("I work at Volvo.", "Starting in February, I work at Scania.", "2099-02-01"),
        ("I work at Volvo.", "I start a new job at Scania on 15 January.", "2099-01-15"),
        ("I work at Volvo.", "From March I'll be working at Scania.", "2099-03-01"),
        ("I live in Ghent.", "I'm moving to York on 3 March.", "2099-03-03"),
    ],
)
def test_a_change_dated_in_the_future_takes_effect_then(earlier, later, day):
    old, _new = facts_of(earlier, {"content": later, "created_at": "2098-12-10T09:00:00Z"})
    assert (old.status, str(old.valid_to.date())) == ("active", day)


def test_a_doubtful_change_leaves_both_and_is_marked():
    old, new = facts_of("I work at Siemens.", "I joined Stripe yesterday.")
    assert (old.revises, new.revises) == (False, True)


@pytest.mark.parametrize(
    "said",
    [
        "In my D&D campaign I'm an elf ranger and I live in Neverwinter.",
        "As a user, I want to reset my password so that I can log in.",
    ],
)
def test_a_character_or_a_user_story_gives_no_fact(said):
    assert not facts_of(said)


@pytest.mark.parametrize(
    ("asked", "reply"),
    [
        ("What's your password?", "Sunflower99"),
        ("Please enter your 4-digit PIN.", "It is 4821"),
        ("ok and your PIN?", "it's 4471"),
        ("What's your wifi password?", "marmalade sandwich"),
        ("What is your password?", "correct horse battery staple"),
        ("How can I help?", "My password is correct horse battery staple."),
        ("Which password did you set?", "I use bluegiraffe for everything"),
    ],
)
def test_a_secret_given_as_an_answer_makes_no_episode(asked, reply):
    assert not episodes_of(turns_of([reply])[0], [], asked)


def test_an_answer_to_another_question_is_no_secret():
    assert not answered_secrets("What's your username?", "Sunflower99")
    assert not answered_secrets("What's your password?", "I would rather not say")
    assert not answered_secrets("Which password manager do you use?", "I use Bitwarden for everything")
    assert not answered_secrets("What's your password?", "can't remember that")
