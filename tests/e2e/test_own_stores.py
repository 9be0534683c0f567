"""Stores of the user's own, reached by URL with credentials and TLS."""

from contextlib import closing

import pytest

from stillroom.errors import Unavailable
from stillroom.settings import Settings
from stillroom.stores.mongo import Mongo
from stillroom.stores.redis import RedisLink
from tests.support.secured import make_certificate, secured_mongo, secured_redis
from tests.support.stack import STILLROOM, eventually, start_process, start_stack

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def secured(tmp_path_factory):
    folder = tmp_path_factory.mktemp("secured")
    files = make_certificate(folder)
    with secured_redis(folder / "redis", *files) as redis, secured_mongo(folder / "mongo", *files) as mongo:
        yield {"STILLROOM_REDIS_URL": redis, "STILLROOM_MONGO_URL": mongo}


async def reach_redis(url):
    link = RedisLink(url, "bus")
    try:
        await link.ping()
    finally:
        await link.close()


async def reach_mongo(url):
    with closing(Mongo(Settings(mongo_url=url))) as mongo:
        await mongo.prepare()


@pytest.mark.parametrize(("store", "reach"), [("REDIS", reach_redis), ("MONGO", reach_mongo)])
async def test_the_right_password_is_accepted_and_a_wrong_one_is_named_but_not_shown(secured, store, reach):
    url = secured[f"STILLROOM_{store}_URL"]
    await reach(url)
    with pytest.raises(Unavailable, match="password") as refused:
        await reach(url.replace("hunter2", "hunter3"))
    assert "hunter" not in str(refused.value)


@pytest.mark.parametrize(
    ("store", "reach", "authority"), [("REDIS", reach_redis, "?ssl_ca_certs"), ("MONGO", reach_mongo, "&tlsCAFile")]
)
async def test_a_certificate_from_an_unknown_authority_is_refused(secured, store, reach, authority):
    with pytest.raises(Unavailable, match="certificate"):
        await reach(secured[f"STILLROOM_{store}_URL"].partition(authority)[0])


@pytest.mark.long
def test_the_stack_works_on_them_and_shows_no_password(secured, qdrant_url, user):
    own = secured | {"STILLROOM_QDRANT_URL": qdrant_url, "STILLROOM_QDRANT_COLLECTION": user}
    with start_stack(env=own) as stack, stack.client() as api:
        assert not {"redis", "cache", "mongo", "qdrant"} & set(stack.info["pids"])
        assert stack.info["redis"].startswith("rediss://127.0.0.1:")

        messages = [{"role": "user", "content": "I restore barometers."}]
        body = {"user_id": user, "session_id": "s1", "messages": messages, "wait": "ready"}
        assert api.post("/v1/messages", json=body).json()["status"] == "ready"
        api.post("/v1/sessions/open", json={"user_id": user, "session_id": "s2"})
        for route, taken in (("auto", "warm"), ("recall", "recall")):
            reply = api.post("/v1/search", json={"user_id": user, "query": "What do I restore?", "route": route}).json()
            assert (reply["route"], "barometers" in reply["memories"][0]["text"]) == (taken, True)
        status = api.get("/v1/status")
        assert status.json()["healthy"]
        assert api.delete(f"/v1/users/{user}").json()["messages"] == 1
        assert "hunter2" not in f"{stack.info}{stack.output.read_text()}{stack.logs()}{status.text}"


@pytest.mark.long
def test_up_says_which_store_it_waits_for_and_why(secured, tmp_path):
    env = secured | {"STILLROOM_MONGO_URL": secured["STILLROOM_MONGO_URL"].replace("hunter2", "hunter3")}
    output = tmp_path / "up.txt"
    with start_process([*STILLROOM, "up", "--port", 0, "--data", tmp_path / "data"], lambda: True, output, env) as up:
        eventually(lambda: "correct STILLROOM_MONGO_URL" in output.read_text(), seconds=150)
        up.terminate()
        assert up.wait(60) == 0
    assert "hunter" not in output.read_text()
