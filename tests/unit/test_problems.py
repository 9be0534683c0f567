import shutil

from stillroom.errors import Unavailable
from stillroom_gateway.http.problems import problem_for


def test_a_503_names_the_disk_only_while_it_is_full(tmp_path, monkeypatch):
    outage = Unavailable("bus", "ConnectionError")
    assert b"disk" not in problem_for(outage, tmp_path).response("/v1/messages").body
    usage = shutil.disk_usage(tmp_path)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage._replace(free=0))
    answer = problem_for(outage, tmp_path).response("/v1/messages")
    assert answer.status_code == 503 and b"The disk that holds the data is full. Free some space" in answer.body
