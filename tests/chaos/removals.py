"""Users who say something, have it deleted or erased, and check from then on that it stays gone."""

import itertools
import time
from contextlib import suppress

import httpx

from tests.chaos.run import insist
from tests.support.person import Person, rare_word
from tests.support.stack import eventually

KINDS = ("memory", "message", "session", "user")


class Removals:
    def __init__(self, api):
        self._api, self.done, self.faults = api, [], []

    def keep_going(self, stop):
        for kind in itertools.cycle(KINDS):
            if stop.is_set():
                return
            self._remove(kind)
            self.check(self.done[-4:])
            time.sleep(2)

    def _remove(self, kind):
        person, word = Person(self._api), rare_word()
        user = {"user_id": person.id}
        for session, text in (("other", "I play the oboe."), ("s1", f"My locker is the one marked {word}.")):
            body = user | {"session_id": session, "messages": [{"id": "m", "role": "user", "content": text}]}
            receipt = insist(self._api, "POST", "/v1/messages", json=body)["receipt_id"]
        if kind == "memory":  # there is nothing to delete before that
            eventually(lambda: insist(self._api, "GET", f"/v1/receipts/{receipt}")["status"] == "ready", 600, every=0.5)
        insist(self._api, "POST", "/v1/sessions/open", json=user | {"session_id": "s1"})
        self._prompts(person, word)  # so that a gateway holds a copy
        if kind == "memory":
            while found := [one for one in self._listed(user) if word in one["text"]]:
                insist(self._api, "DELETE", f"/v1/memories/{found[0]['id']}", params=user)
        else:
            path = {"message": "/v1/messages", "session": "/v1/sessions", "user": person.path}[kind]
            more = {"message": {"session_id": "s1", "message_id": "m"}, "session": {"session_id": "s1"}}
            insist(self._api, "DELETE", path, params=user | more.get(kind, {}))
        self.done.append((kind, person, word))

    def _listed(self, user):
        return insist(self._api, "GET", "/v1/memories", params=user)["memories"]

    def _prompts(self, person, word, session="s1"):
        answers = []
        for route in ("auto", "recall"):
            with suppress(httpx.TransportError):
                context = person.post("/v1/context", query="Which locker is mine?", session_id=session, route=route)
                answers += [context.text, person.post("/v1/search", query="locker marked", route=route).text]
        return answers

    def check(self, removals):
        for kind, person, word in removals:
            # Deleting a memory leaves its message in the session.
            if any(word in answer for answer in self._prompts(person, word, "new" if kind == "memory" else "s1")):
                self.faults.append(f"what went with a {kind} of {person.id} was seen again")
