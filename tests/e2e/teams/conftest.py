import pytest

from tests.support.person import Person, rare_word


@pytest.fixture
def space():
    return rare_word()


@pytest.fixture
def ben(api):
    return Person(api)


@pytest.fixture
def cy(api):
    return Person(api)
