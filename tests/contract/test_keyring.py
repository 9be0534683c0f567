import uuid

import pytest

from stillroom.errors import NotAllowed, Overloaded
from stillroom.model.admin import KeyRequest
from stillroom.settings import Settings
from stillroom.stores.keys import Keys
from stillroom.stores.mongo import Mongo
from stillroom_gateway.keyring import Keyring
from stillroom_gateway.locality import check_local
from stillroom_gateway.settings import GatewaySettings


async def test_each_key_has_a_rate_limit_of_its_own(mongo_url):
    keys = Keys(Mongo(Settings(mongo_url=mongo_url, mongo_database=uuid.uuid4().hex)))
    keyring = Keyring(keys, GatewaySettings(rate_limit=0.01))
    greedy, modest = [f"Bearer {(await keys.create('shop', KeyRequest(scope='read'))).key}" for _ in range(2)]
    await keyring.caller(greedy)
    with pytest.raises(Overloaded, match="STILLROOM_RATE_LIMIT") as refusal:
        await keyring.caller(greedy)
    assert 1 < refusal.value.retry_after <= 100
    assert (await keyring.caller(modest)).tenant == "shop"


@pytest.mark.parametrize(
    ("client", "headers", "settings", "passes"),
    [
        ("127.0.0.1", {"host": "localhost:8420", "origin": "http://127.0.0.1:8420"}, {}, True),
        ("::1", {"host": "[::1]:8420"}, {}, True),
        ("127.0.0.1", {"host": "127.0.0.1.evil.example"}, {}, False),
        ("127.0.0.1", {"host": "evil.example@127.0.0.1"}, {}, False),
        ("127.0.0.1", {}, {}, False),
        ("127.0.0.1", {"host": "localhost:8420", "origin": "null"}, {}, False),
        ("192.0.2.7", {"host": "localhost"}, {}, False),
        ("192.0.2.7", {"host": "192.0.2.1:8420"}, {"allow_open_network": True}, True),
        ("192.0.2.7", {"host": "evil.example"}, {"allow_open_network": True}, False),
        ("127.0.0.1", {"host": "Memory.lan"}, {"allowed_hosts": ["memory.lan"]}, True),
    ],
)
def test_who_may_call_a_gateway_that_has_no_keys(client, headers, settings, passes):
    try:
        check_local(client, {k.encode(): v.encode() for k, v in headers.items()}, GatewaySettings(**settings))
    except NotAllowed:
        assert not passes
    else:
        assert passes
