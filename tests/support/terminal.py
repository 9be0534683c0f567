"""The `stillroom` command, run in this process, which is much quicker than starting one."""

import io
import json
import sys
from dataclasses import dataclass

import pytest

from stillroom_cli.main import main


@dataclass
class Ran:
    out: str
    err: str


class Terminal:
    def __init__(self, capsys):
        self._capsys = capsys

    def __call__(self, *words, typed="", status=0):
        self._capsys.readouterr()
        with pytest.MonkeyPatch.context() as patch, pytest.raises(SystemExit) as ended:
            patch.setattr(sys, "argv", ["stillroom", *map(str, words)])
            patch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(typed.encode()), encoding="utf-8"))
            main()
        ran = Ran(*self._capsys.readouterr())
        assert ended.value.code == status, ran
        return ran

    def json(self, *words, **options):
        return json.loads(self(*words, "--format", "json", **options).out)
