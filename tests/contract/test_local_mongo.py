"""MongoDB 8's per-CPU caches crash it on Linux 6.19, so no way of starting it may leave them on."""

import os
import sys

import pytest
from pymongo import MongoClient

from stillroom.settings import Settings
from stillroom_local.folder import DataFolder
from stillroom_local.layout import lay_out
from stillroom_local.ports import free_port
from stillroom_local.settings import LocalSettings
from stillroom_local.stores_only import durable_stores


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """With the variable that MongoDB's own advice on tuning sets, which turns the caches on."""
    monkeypatch.setenv("GLIBC_TUNABLES", "glibc.pthread.rseq=0")
    folder, umask = DataFolder(tmp_path), os.umask(0o077)
    with folder.claimed():
        folder.subfolder("mongo")
    yield folder
    os.umask(umask)


def test_the_stack_overrides_what_mongod_would_inherit(folder):
    layout = lay_out(folder, free_port(), {}, Settings(), LocalSettings.load())
    (mongo,) = (part for part in layout.stores if part.name == "mongo")
    assert mongo.env["GLIBC_TUNABLES"] == "glibc.pthread.rseq=0:glibc.pthread.rseq=1"


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has rseq")
def test_mongod_started_for_one_command_has_no_per_cpu_caches(folder):
    with durable_stores(folder.path) as settings, MongoClient(settings.mongo_url) as client:
        assert client.admin.command("serverStatus")["tcmalloc"]["usingPerCPUCaches"] is False
