"""The docs name only pages, headings, commands and settings that exist."""

import re

import pytest

from stillroom_cli.checks.environment import PREFIX, settings_classes
from stillroom_cli.main import COMMANDS, load
from tests.support import reference
from tests.support.manual import PAGES, blocks, prose

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def anchors(page):
    headings = re.findall(r"^#+ (.+)$", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("name", reference.PAGES)
def test_the_references_are_current(name):
    assert (reference.DOCS / name).read_text() == reference.PAGES[name](), f"Run `{reference.COMMAND}`."


@each_page
def test_every_link_resolves(page):
    broken = []
    for link in re.findall(r"\]\((?!\w+:)([^)\s]+)\)", prose(page)):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(link)
    assert not broken


@each_page
def test_every_command_exists_as_written(page):
    code = [*re.findall(r"`([^`]+)`", prose(page)), *(code for _, code in blocks(page, "sh", "text"))]
    for name, rest in re.findall(r"(?<![\w/.-])stillroom ([a-z]+)([^\n#|;&]*)", "\n".join(code)):
        assert name in COMMANDS
        command, words = load(name), rest.split()
        if inner := getattr(command, "commands", None):
            command = inner[words[0]] if words and re.fullmatch("[a-z]+", words[0]) else inner.get("list", command)
        options = {option for param in command.params for option in (*param.opts, *param.secondary_opts)}
        assert set(re.findall(r"(?<!\S)--[a-z-]+", rest)) <= options | {"--help"}, f"stillroom {name}{rest}"


def test_every_setting_that_is_named_exists():
    known = {PREFIX + name.upper() for group in settings_classes() for name in group.model_fields}
    for page in PAGES:
        assert set(re.findall(r"\bSTILLROOM_(?!TEST_)[A-Z_]*[A-Z]\b(?!\*)", page.read_text())) <= known, page.name
