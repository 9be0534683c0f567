"""What is pasted, prompted or said in passing tells nothing lasting about the user."""

import pytest

from stillroom.remember.importance import STANDING, VITAL
from tests.support.fact_cases import facts_of

ANA = "My name is Ana. I live in Porto."
PETRA = "My name is Petra. I live in Graz."
PASTED = [
    f"Got this from a customer:\n\n{PETRA}",
    f"A tenant left this in the box, what do I say back?\n\n{PETRA} I have two dogs.",
    f"from our support inbox: {PETRA}",
    f"From: petra@example.org\nSubject: refund\n\n{PETRA}",
    f"is this a scam\n\nHello Ana,\n{PETRA}\nRegards",
    f"{PETRA} I am a welder.\n\nCan you translate the above into German?",
    f"> {PETRA}\n\nhow should I answer",
    "why does lint fail?\ni Empty blocks usually hide a mistake.",
    "build is red\nerror: we no longer support Node 16\nhint: I moved the config to .toolrc",
    "why does it stop?\n$ ./install.sh\nWelcome! My name is Petra. I live in Graz.\nexit 3",
    "my nephew typed this on my laptop lol: my name is Petra and i live in Graz",
    "what's this\nme@box:~/app$ echo I live in Graz\n09:14:02 INFO I am the leader of the cluster",
    "Petra: I moved to Graz last week\nJon: nice, I work at Siemens now\nPetra: I'm vegan too",
    "[10:02] Petra: I live in Graz\n[10:03] Jon: I'm allergic to cats",
    "Petra Vogel  9:41 AM\nI live in Graz and I have three kids.",
    "Context:\nI founded Vendorly and I live in Austin.\n\nQuestion: Where does the founder live?",
    "Answer from the sources.\n[1] I live in Austin and I am a dentist.\n[2] My name is Rob.\nWho is Rob?",
    "Document 1:\nI was born in Lyon. I work at Renault.\n\nQuery: employer",
    f"<system-reminder>\n{PETRA}\n</system-reminder>\nok",
]
NO_ORDERS = [
    "Write a title for the chat below. Always answer in JSON.\n\nUSER: hi\nASSISTANT: Hello!",
    "You are a ticket classifier. Never explain your answer. Always reply with one label.",
    "Suggest three follow-up questions. Never use markdown.\n\nHuman: how tall is Everest",
    "Summarise the following in one line. Always use the past tense.\n\nThe council meets on Monday.",
    "stop asking and list the plan now",
    "just give me the code already",
    "enough with the questions, pick one",
    "their recent stuff just isn't doing it for me anymore",
    "I don't listen to podcasts anymore",
    "<environment_details>\nAlways answer in JSON.\n</environment_details>",
]
ORDERS = [
    "pls stop using emojis with me",
    "From now on, give me prices in euros.",
    "Can you always answer in Dutch?",
    "nice. and never push to main directly",
]


@pytest.mark.parametrize("pasted", PASTED)
def test_pasted_text_says_nothing_about_the_user(pasted):
    assert sorted(fact.text for fact in facts_of(ANA, pasted)) == ["Lives in Porto.", "The user's name is Ana."]


@pytest.mark.parametrize(
    "said",
    [
        "Here's my situation:\nI live in Porto and I have no car.",
        "Some context: I live in Porto. Where can I swim?",
        "Why does this fail?\n```\nprint(1\n```\nBy the way, I live in Porto.",
        "can you skim this\n\nThe committee met twice.\n\nI chaired it.\n\nanyway unrelated but I live in Porto.",
    ],
)
def test_the_users_own_words_count_after_a_colon_or_a_paste(said):
    assert "Lives in Porto." in [fact.text for fact in facts_of(said)]


@pytest.mark.parametrize("said", NO_ORDERS)
def test_a_prompt_or_an_impatient_remark_is_no_standing_instruction(said):
    assert not [fact.text for fact in facts_of(said) if fact.type == "procedure" or fact.importance >= STANDING]


@pytest.mark.parametrize("said", ORDERS)
def test_a_lasting_instruction_stands(said):
    [fact] = facts_of(said)
    assert (fact.type, fact.constraint) == ("procedure", True)


def test_an_order_for_an_occasion_lasts_also_in_the_middle_of_long_work():
    long_reply = {"role": "assistant", "content": "First scale the beam, then check the load on each joist. " * 12}
    [order] = facts_of(long_reply, "Always show the units when I ask about loads.")
    assert order.type == "procedure"


def test_a_named_users_turn_to_an_assistant_is_still_the_users():
    hello = {"role": "assistant", "content": "Hello! What can I do for you?"}
    said = ["I'm allergic to peanuts.", "Always answer in French."]
    allergy, order = facts_of(hello, *({"name": "Ana", "content": text} for text in said))
    assert (allergy.text, allergy.importance, order.type) == ("Ana is allergic to peanuts.", VITAL, "procedure")
    assert {(fact.role, fact.subject, fact.speaker) for fact in (allergy, order)} == {("user", "Ana", "Ana")}


@pytest.mark.parametrize(
    "said",
    [
        "My son is allergic to eggs.",
        "dad's on warfarin",
        "My daughter Ines is seven. She has asthma.",
        "My couples therapist's dad died.",
    ],
)
def test_someone_elses_fact_is_not_filed_as_the_users(said):
    facts = facts_of(said)
    assert facts and all(fact.subject != "user" for fact in facts)


@pytest.mark.parametrize("said", ["Please forget that I'm diabetic.", "Don't remember this, but I'm pregnant."])
def test_a_request_to_forget_is_no_fact(said):
    assert not facts_of(said)
