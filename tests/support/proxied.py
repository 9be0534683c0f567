"""What the tests of the proxy and of the frameworks share."""

import pytest

from tests.support.stack import eventually

ADMIN_KEY, UPSTREAM_KEY, ANTHROPIC_KEY = (
    "admin-key-for-the-proxy-tests-0123456789",
    "upstream-key-heron",
    "upstream-key-egret",
)
CANOE, QUESTION = "My canoe is painted green and lives in the barn.", "What colour is my canoe?"

both_ways = pytest.mark.parametrize("stream", [False, True], ids=["plain", "streaming"])


def messages_of(api, user):
    sessions = api.get("/v1/sessions", params={"user_id": user}).json()["sessions"]
    pages = (api.get("/v1/messages", params={"user_id": user, "session_id": s["session_id"]}) for s in sessions)
    return [message for page in pages for message in page.json()["messages"]]


def recorded(api, user, through):
    """The contents stored, once `through` is. A session's exchanges are recorded in order."""
    eventually(lambda: through in [message["content"] for message in messages_of(api, user)])
    return [message["content"] for message in messages_of(api, user)]


def wait_until_recalled(api, user, word):
    eventually(lambda: word in api.post("/v1/context", json={"user_id": user, "query": word}).json()["prompt"])
