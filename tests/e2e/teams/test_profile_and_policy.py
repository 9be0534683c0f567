"""The profile, and what a tenant asks of its memory, with no LLM."""

from tests.support.person import Person, ok, refused, texts

FIELDS = [
    {"name": "plan", "description": "the subscription plan that they are on"},
    {"name": "region", "description": "where they deploy"},
    {"name": "version", "description": "the product version in use"},
]


def profile_of(person, **params):
    return ok(person.call("GET", "/v1/profile", **params))


def test_a_profile_is_by_topic_names_its_sources_and_follows_every_change(ana):
    ana.say("I live in Leeds.", "My sister Maya is a pilot.", "I'm building Kiln, a pottery app.", "I work at Groupon.")
    ana.say("I'm allergic to cats.", agent_id="nurse", visibility="private")
    ana.say("I moved to York.", "Starting at Stripe june 15. Last day at Groupon was yesterday.", session_id="s2")
    for _ in ("from Qdrant", "from the warm set"):
        profile = profile_of(ana)
        lines = {topic["topic"]: topic["lines"] for topic in profile["topics"]}
        assert [line["source"]["quote"] for line in lines["home"]] == ["I moved to York."]
        assert all("Stripe" in str(line) for line in lines.get("work", ())) and "Stripe" in profile["prompt"]
        assert [(one["name"], one["role"]) for one in profile["people"]] == [("Maya", "sister")]
        assert [one["name"] for one in profile["projects"]] == ["Kiln"]
        assert "York" in profile["prompt"] and "Leeds" not in str(profile) and "cats" not in str(profile)
        ana.open()
    assert "cats" in profile_of(ana, agent_id="nurse")["prompt"]
    assert all(profile_of(ana, max_tokens=n)["tokens"] <= n for n in range(0, 150, 25))
    ok(ana.call("DELETE", f"/v1/memories/{lines['home'][0]['memory_id']}"))
    assert "Leeds" in profile_of(ana)["prompt"] and "York" not in str(profile_of(ana))
    echo = Person(ana.api)
    echo.say(profile["prompt"])
    assert not echo.memories()


def test_a_named_field_shows_its_newest_matching_statement(with_key):
    ana, ben = Person(admin := with_key()), Person(admin)
    ok(admin.put("/v1/policy", json={"profile_fields": FIELDS}))
    ana.say("we're on the Business plan", "Our deploy region is eu-west-1.", "We use Postgres.", space="acme")
    ben.say("we upgraded to Enterprise", space="acme")
    plan, region, version = ok(admin.get("/v1/profile", params={"space": "acme"}))["fields"]
    assert (plan["value"], plan["statement"]["user_id"]) == ("we upgraded to Enterprise", ben.id)
    assert region["statement"]["source"]["quote"] == "Our deploy region is eu-west-1." and version["value"] is None
    assert [field["value"] for field in profile_of(ana)["fields"]] == [None] * 3


def test_a_named_field_takes_no_statement_that_only_stands_near_it(with_key):
    ana, ben = Person(admin := with_key()), Person(admin)
    named = {"company": "the company they work for", "city": "the city where they live", "phone": "their number"}
    fields = [FIELDS[0], *({"name": name, "description": text} for name, text in named.items())]
    ok(admin.put("/v1/policy", json={"profile_fields": fields}))
    ana.say("I work at Pfizer.", "My sister works at Google.", "I live in Lisbon. I drive a Fiat Panda")
    ana.say("I live in Oslo now. sold the panda, I drive a Volvo", "I plan to go hiking on Saturday.", session_id="s2")
    assert [field["value"] for field in profile_of(ana)["fields"]] == [
        None,
        "Works at Pfizer.",
        "Lives in Oslo now.",
        None,
    ]
    ben.say("hi, we're on the Team plan, 25 seats. our region is eu-west-1", "Our renewal date is April 9.")
    plan, *others = (field["value"] for field in profile_of(ben)["fields"])
    assert "Team plan" in plan and others == [None] * 3


def test_a_barred_topic_enters_no_fact_episode_or_summary(with_key):
    ana, elsewhere = Person(admin := with_key()), Person(with_key())
    said = ["I moved to Porto last month and I have asthma.", "my therapist says I should journal more"]
    said += [
        "Can I take ibuprofen with my warfarin?",
        {"role": "assistant", "content": "No, warfarin thins the blood."},
    ]
    ana.say("I have type 2 diabetes.", session_id="earlier")
    assert ok(admin.put("/v1/policy", json={"never_remember": ["health"]})) == ok(admin.get("/v1/policy"))
    for person in (ana, elsewhere):
        person.say(*said, *(f"Shelf {n} holds blue bowls." for n in range(14)))
    context = ana.context("what about my health?", session_id="s1")
    kept = str([ana.memories(status="all"), context])
    assert "Porto" in kept and context["summary"] and len(ana.messages()) == 18
    assert not [word for word in ("asthma", "therapist", "warfarin") if word in kept]
    assert "asthma" in str(elsewhere.facts())
    refused(ana.post("/v1/memories", text="Takes insulin twice a day."), 422, "never remembers", "health")
    copy = Person(admin)
    ok(admin.post(f"{copy.path}/import", content=elsewhere.export()))
    assert "asthma" not in str(texts(copy.memories()))

    assert "diabetes" in str(ana.memories())
    while not ok(admin.post("/v1/reprocess", json={"user_id": ana.id}))["finished"]:
        pass
    assert "diabetes" not in str([ana.memories(status="all"), ana.search("diabetes")])


def test_a_policy_that_is_wrong_is_refused_by_name(with_key):
    admin = with_key()
    refused(admin.put("/v1/policy", json={"never_remember": ["helth"]}), 422, "never_remember", "health")
    refused(admin.put("/v1/policy", json={"types": [{"name": "Profile"}]}), 422, "built-in")
    refused(admin.put("/v1/policy", json={"profile_fields": FIELDS * 2}), 422, "twice")
    refused(with_key("write", admin.key["tenant"]).put("/v1/policy", json={}), 403)


def test_asking_with_no_llm_is_refused_with_the_remedy(ana):
    refused(ana.post("/v1/ask", query="Where do I live?"), 404, "STILLROOM_LLM")
