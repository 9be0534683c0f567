"""What a model would be given for each question of a file: the evidence found, stale statements, and tokens."""

from itertools import groupby

from stillroom.learning.training.judging import judged, means_of
from stillroom.model.api import Context
from stillroom.model.labelled import read_conversations
from tests.bench.measuring import Client, Figure, new_user


def sessions_of(messages, prefix=""):
    fields = {"role", "name", "content", "created_at"}
    return [
        (prefix + name, [m.model_dump(mode="json", include=fields) | {"id": prefix + m.id} for m in of_one])
        for name, of_one in groupby(messages, lambda message: message.session_id)
    ]


def _replayed(client, conversation):
    """A question that is a turn is asked when the chat reaches it, with no query. The others are asked at the end."""
    user, messages, sent = new_user(), conversation.messages, 0
    ends = {message.id: at for at, message in enumerate(messages, 1)} | {None: len(messages)}
    for question in sorted(conversation.questions, key=lambda question: ends[question.turn]):
        if question.category == "adversarial":
            continue
        end = ends[question.turn]
        asked = {"session_id": messages[end - 1].session_id} if question.turn else {"session_id": "questions"}
        if end > sent:
            client.until_ready(client.publish(user, sessions_of(messages[sent:end])))
            client.post("/v1/sessions/open", user_id=user, **asked)
            sent = end
        asked |= {"query": None if question.turn else question.question}
        asked |= {"as_of": question.as_of and question.as_of.isoformat()}
        context = Context.model_validate(client.post("/v1/context", user_id=user, recent=0, **asked))
        yield judged(question, context.memories, context.prompt, context.tokens)


def contexts(stack, path):
    client, conversations = Client(stack.url), read_conversations(path.read_bytes(), path.name)
    if verdicts := [verdict for conversation in conversations for verdict in _replayed(client, conversation)]:
        for name, mean in means_of(verdicts).items():
            if mean is not None:
                yield Figure(f"{path.name}: contexts, {name}", mean, note=f"{len(verdicts)} questions")
