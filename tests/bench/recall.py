"""Recall@10 of evidence messages, on files of labelled conversations, and the rate at which those are taken in."""

from collections import Counter
from statistics import mean

from stillroom.model.labelled import read_conversations
from tests.bench.contexts import sessions_of
from tests.bench.measuring import Client, Figure, embedding_rate, new_user, timed
from tests.support.stack import start_stack

_TOP = 10
_PIECE = 1000


def _is_a_quiz(conversations):
    """A search is scored only on questions that are asked after the whole conversation, and that have evidence."""
    questions = [question for conversation in conversations for question in conversation.questions]
    return any(question.evidence for question in questions) and not any(question.turn for question in questions)


def _score(client, asked, **more):
    """`asked` holds (user, conversation, the prefix of its ids). Questions marked adversarial have no answer."""
    shares, routes = [], Counter()
    for user, conversation, prefix in asked:
        client.post("/v1/sessions/open", user_id=user, session_id="now")
        for question in conversation.questions:
            if question.evidence and question.category != "adversarial":
                result = client.post("/v1/search", user_id=user, query=question.question, limit=3 * _TOP, **more)
                found = dict.fromkeys(s["message_id"] for memory in result["memories"] for s in memory["sources"])
                evidence = {prefix + message_id for message_id in question.evidence}
                shares.append(len(evidence.intersection(list(found)[:_TOP])) / len(evidence))
                routes[result["route"]] += 1
    return mean(shares), routes


def recall(stack, path, rerank=False):
    client, conversations = Client(stack.url), read_conversations(path.read_bytes(), path.name)
    if not _is_a_quiz(conversations):
        return
    asked = [(new_user(), conversation, "") for conversation in conversations]

    def load():
        client.until_ready(
            [receipt for user, c, _ in asked for receipt in client.publish(user, sessions_of(c.messages))]
        )

    texts = [message.content for conversation in conversations for message in conversation.messages]
    rate, floor = 1000 * len(texts) / timed(load)[0], embedding_rate(texts[:: max(len(texts) // 1500, 1)])
    note = f"{rate:.0f} and {floor:.0f} messages a second"
    yield Figure(f"{path.name}: publish to ready / bare embedder", rate / floor, at_least=0.6, note=note)
    (warm, routes), (cold, _) = _score(client, asked), _score(client, asked, route="recall")
    yield Figure(f"{path.name}: recall@10", warm, note=f"routes {dict(routes)}")
    yield Figure(f"{path.name}: recall@10, cold against warm", abs(warm - cold), at_most=0.03, note=f"cold {cold:.3f}")
    if rerank:
        milliseconds, (better, routes) = timed(_score, client, asked, rerank=True)
        yield Figure(
            f"{path.name}: recall@10, reranked", better, note=f"{milliseconds / routes.total():.0f} ms a search"
        )


def long_answers(stack, path):
    """Two chats with an assistant that writes at length."""
    client, chats = Client(stack.url), read_conversations(path.read_bytes(), path.name)[:2]
    texts = [message.content for chat in chats for message in chat.messages]
    if mean(map(len, texts)) < _PIECE:
        return
    pieces = [text[at : at + _PIECE] for text in texts for at in range(0, len(text), _PIECE)]
    receipts = (receipt for chat in chats for receipt in client.publish(new_user(), sessions_of(chat.messages)))
    taken, floor = timed(lambda: client.until_ready(list(receipts)))[0] / 1000, len(pieces) / embedding_rate(pieces)
    note = f"{taken:.0f} and {floor:.0f} s"
    yield Figure(f"{path.name}: two chats to ready / bare embedder's time", taken / floor, at_most=0.4, note=note)


def past_the_cap(path):
    """All of a file's conversations as one user, with a warm cap of a fifth of their messages."""
    conversations, user = read_conversations(path.read_bytes(), path.name), new_user()
    if not _is_a_quiz(conversations):
        return
    cap = sum(len(conversation.messages) for conversation in conversations) // 5
    with start_stack({"STILLROOM_WARM_CAP": str(cap)}) as stack:
        client, asked = Client(stack.url), [(user, c, f"{n}/") for n, c in enumerate(conversations)]
        client.until_ready(
            [receipt for _, c, prefix in asked for receipt in client.publish(user, sessions_of(c.messages, prefix))]
        )
        (auto, routes), (cold, _) = _score(client, asked), _score(client, asked, route="recall")
    note = f"auto {auto:.3f}, cold {cold:.3f}; {routes['warm'] / routes.total():.0%} of reads saved Qdrant"
    yield Figure(f"{path.name}: five times the warm cap, cold less auto", cold - auto, at_most=0.03, note=note)
