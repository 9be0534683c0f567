"""The filters that Qdrant is sent."""

import pytest
from qdrant_client.http import models as m

from stillroom.model.owner import Owner
from stillroom.model.view import View
from stillroom.stores.qdrant import points
from tests.support.vectors import START, item


@pytest.mark.parametrize("as_of", [None, START])
def test_every_search_filters_on_the_tenant_index(as_of):
    owner = Owner("default", "ana")
    view, hit = View(owners=(owner,), as_of=as_of), item(owner, "a turn", kind="episode", messages=["m1"])
    assert points.INDEXES["owner"].is_tenant
    for where in (points.visible(view), points.beside(view, [hit], [])):
        assert m.FieldCondition(key="owner", match=m.MatchValue(value=owner.key)) in where.must
