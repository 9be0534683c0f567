"""The `.env` file, as editors and shells save it."""

import pytest

from stillroom.errors import SetupError
from stillroom.settings import Settings
from stillroom_cli.checks.environment import check_settings


@pytest.fixture
def dotenv(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path / ".env"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_utf_8_is_read_with_or_without_a_byte_order_mark(dotenv, encoding):
    dotenv.write_text("STILLROOM_MONGO_DATABASE=café\r\n", encoding)
    assert Settings.load().mongo_database == "café"


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_another_encoding_is_refused_with_the_file_and_the_remedy(dotenv, encoding):
    dotenv.write_text("STILLROOM_QDRANT_API_KEY=café\n", encoding)
    with pytest.raises(SetupError) as caught:
        Settings.load()
    assert str(caught.value) == f"{dotenv} is not UTF-8 text. Save it as UTF-8."
    assert [finding.detail for finding in check_settings()] == [str(caught.value)]
