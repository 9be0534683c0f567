import gzip
import json

import pytest

from stillroom.errors import StillroomError
from stillroom.model.labelled import Question, read_conversations
from stillroom_cli.commands.eval import SAMPLE
from stillroom_cli.evaluation.report import Answer, figures_of

MESSAGE = {"id": 1, "role": "user", "content": "I row\u2028on Sundays."}


def line(**changes):
    conversation = {"messages": [MESSAGE], "questions": [{"question": "When?", "evidence": [1], "category": 2}]}
    return json.dumps(conversation | changes, ensure_ascii=False)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("wrap", [bytes, gzip.compress])
def test_files_are_read_as_people_save_them(encoding, wrap):
    first, second = read_conversations(wrap(f"{line()}\r\n\r\n{line()}".encode(encoding)), "f")
    assert first == second
    assert first.messages[0].content == MESSAGE["content"] and first.questions[0].evidence == ["1"]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b" \n", "is empty"),
        (b"caf\xe9", "not UTF-8"),
        (gzip.compress(line().encode())[:-9], "cut-off gzip"),
        (f"{line()}\n{{".encode(), "line 2 is not JSON"),
        (line(messages=[MESSAGE | {"role": "robot"}]).encode(), "line 1: messages.0.role"),
        (line(messages=[MESSAGE, MESSAGE]).encode(), "two messages have the id '1'"),
        (line(questions=[{"question": "Who?", "evidence": ["9"]}]).encode(), "cites '9'"),
    ],
    ids=["empty", "latin-1", "gzip", "json", "field", "twice", "evidence"],
)
def test_a_bad_file_is_refused_with_the_place_and_the_cause(data, cause):
    with pytest.raises(StillroomError, match=cause):
        read_conversations(data, "f")


def test_the_sample_has_the_hard_cases_and_cites_only_its_own_messages():
    categories = set()
    for conversation in read_conversations(SAMPLE.read_bytes(), "sample"):
        for question in conversation.questions:
            categories.add(question.category)
            assert {*question.evidence, *question.stale} <= {message.id for message in conversation.messages}
    assert categories >= {"stale", "conflicting", "adversarial", "non-english"}


def test_recall_is_averaged_over_the_questions_that_have_evidence():
    def answer(shown, unmarked, **labels):
        return Answer(Question(question="?", **labels), frozenset(shown), frozenset(unmarked), 10, 1.0, False)

    figures = figures_of(
        [
            answer("ao", "a", evidence=["a", "b"], stale=["o"]),
            answer("ao", "ao", evidence=["a"], stale=["o"]),
            answer("a", "a", evidence=[]),
        ]
    )
    assert (figures.evidence_recall, figures.stale_unmarked) == (0.75, 0.5)
