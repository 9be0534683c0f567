"""One user's calls to a gateway, as short as they would be told."""

import uuid
from urllib.parse import quote

from tests.support.stack import eventually


def ok(response, status=200):
    assert response.status_code == status, f"{response.status_code}: {response.text[:500]}"
    return response.json()


def refused(response, status, *words):
    """The problem document's detail, which must hold these words."""
    problem = ok(response, status)
    assert response.headers["content-type"] == "application/problem+json"
    assert problem["status"] == status and problem["remedy"]
    assert all(word in problem["detail"] for word in words), problem["detail"]
    return problem["detail"]


def texts(memories):
    return [memory["text"] for memory in memories]


def with_word(word, memories):
    return [memory for memory in memories if word in memory["text"]]


def rare_word():
    return "zq" + "".join(chr(ord("a") + int(digit, 16)) for digit in uuid.uuid4().hex[:10])


class Person:
    def __init__(self, api, user_id=None):
        self.api, self.id = api, user_id or f"user-{uuid.uuid4().hex[:12]}"
        self.path = f"/v1/users/{quote(self.id, safe='')}"

    def post(self, path, **body):
        return self.api.post(path, json={"user_id": self.id} | body)

    def call(self, method, path, **params):
        return self.api.request(method, path, params={"user_id": self.id} | params)

    def say(self, *messages, session_id="s1", wait="ready", **more):
        """A bare string is a user's message."""
        listed = [{"role": "user", "content": one} if isinstance(one, str) else one for one in messages]
        published = ok(self.post("/v1/messages", session_id=session_id, messages=listed, wait=wait, **more), 202)
        assert wait is None or published["status"] in (wait, "ready"), published
        return published

    def said_on(self, day, text, **more):
        return self.say({"role": "user", "content": text, "created_at": f"{day}T09:00:00Z"}, **more)

    def status(self, published):
        return ok(self.api.get(f"/v1/receipts/{published['receipt_id']}"))["status"]

    def until_ready(self, *published):
        for one in published:
            eventually(lambda one=one: self.status(one) == "ready")

    def open(self, session_id="now", **more):
        return ok(self.post("/v1/sessions/open", session_id=session_id, **more))

    def context(self, query=None, **more):
        return ok(self.post("/v1/context", query=query, **more))

    def search(self, query, **more):
        return ok(self.post("/v1/search", query=query, **more))

    def found(self, query, **more):
        """What a search finds, having checked that the warm set and Qdrant find the same."""
        self.open()
        warm, cold = self.search(query, **more), self.search(query, route="recall", **more)
        assert (warm["route"], cold["route"]) == ("warm", "recall")
        assert {memory["id"] for memory in warm["memories"]} == {memory["id"] for memory in cold["memories"]}
        return warm["memories"]

    def write(self, text, **more):
        return ok(self.post("/v1/memories", text=text, **more))

    def listing(self, name, **params):
        items, params = [], {"limit": 1000} | params
        while True:
            page = ok(self.call("GET", f"/v1/{name}", **params))
            items += page[name]
            if not page["next_cursor"]:
                return items
            params["cursor"] = page["next_cursor"]

    def memories(self, **params):
        return self.listing("memories", **params)

    def facts(self, **params):
        return self.memories(kind="fact", **params)

    def messages(self, session_id="s1", **params):
        return self.listing("messages", session_id=session_id, **params)

    def export(self):
        response = self.api.get(f"{self.path}/export")
        assert response.status_code == 200
        return response.text

    def erase(self):
        return ok(self.api.delete(self.path))
