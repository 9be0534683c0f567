from tests.support.person import texts

POTTERY, TOMATOES = "我每周六去陶艺教室", "Ich züchte Tomaten auf dem Balkon"


def test_other_languages_rank_first_in_their_own_script(ana):
    ana.say("我的猫今年三岁了", POTTERY, "I grow chillies on the roof.", TOMATOES, "Mein Fahrrad ist rot")
    ana.open()
    for query, text in (("陶艺", POTTERY), ("Tomaten", TOMATOES)):
        for route in ("auto", "recall"):
            assert texts(ana.search(query, route=route)["memories"])[0] == text
        assert text in ana.context(query)["prompt"]


def test_a_context_holds_the_paraphrased_memory_and_not_the_irrelevant_one(ana):
    ana.say("My dog Biscuit is a beagle.", "The staging server is deployed with Ansible.")
    prompt = ana.context("What is my pet called?")["prompt"]
    assert "Biscuit" in prompt and "Ansible" not in prompt


def test_words_said_hundreds_of_times_crowd_nothing_out(ana):
    ana.say("The zebrafish tank needed a new filter.", session_id="once")
    for text in ("check the tank", "check the tank filter"):
        ana.say(*[text] * 150, session_id=text)
    ana.open()
    for route in ("auto", "recall"):
        assert "zebrafish" in str(texts(ana.search("check the tank filter", route=route)["memories"]))
        assert (
            "zebrafish"
            in ana.context("when I asked you to check the tank filter, what did it need?", route=route)["prompt"]
        )
