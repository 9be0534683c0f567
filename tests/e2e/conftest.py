import uuid

import pymongo
import pytest

from tests.support.person import Person, ok
from tests.support.stack import start_stack

ADMIN_KEY = "an-admin-key-for-tests"


def forbid_collection_scans(stack):
    """From here on MongoDB refuses any query that no index serves, so every test on this stack checks that too."""
    with pymongo.MongoClient(stack.info["mongo"]) as client:
        client.admin.command("setParameter", 1, notablescan=True)


@pytest.fixture(scope="session")
def stack(stack):
    forbid_collection_scans(stack)
    return stack


@pytest.fixture
def ana(api, user):
    return Person(api, user)


@pytest.fixture(scope="session")
def keyed_stack():
    """A second shared stack: with keys, scaled workers, a private agent and a small warm cap."""
    env = {"STILLROOM_ADMIN_KEY": ADMIN_KEY, "STILLROOM_PRIVATE_AGENTS": "diary", "STILLROOM_WARM_CAP": "40"}
    with start_stack(env, scale="extraction=2,embedding=2") as running:
        forbid_collection_scans(running)
        yield running


@pytest.fixture(scope="session")
def operator(keyed_stack):
    with keyed_stack.client(headers={"Authorization": f"Bearer {ADMIN_KEY}"}) as client:
        yield client


@pytest.fixture
def with_key(keyed_stack, operator):
    """Makes a key, by default an admin key of a new tenant, and gives a client that sends it."""
    clients = []

    def make(scope="admin", tenant=None, **more):
        body = {"scope": scope, "tenant": tenant or f"tenant-{uuid.uuid4().hex[:8]}"} | more
        key = ok(operator.post("/v1/keys", json=body), 201)
        clients.append(keyed_stack.client(headers={"Authorization": f"Bearer {key['key']}"}))
        clients[-1].key = key
        return clients[-1]

    yield make
    for client in clients:
        client.close()
