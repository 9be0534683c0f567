"""Does learning help, and does it refuse what it should? Every search, feedback and cycle goes through HTTP.

    python -m tests.bench.learning labels FILE --weights OTHER.json   feedback from labels, on weights fitted elsewhere
    python -m tests.bench.learning taste FILE                         one application's taste, on the shipped weights
    python -m tests.bench.learning noise FILE                         random feedback, and one user who inverts it

FILE holds labelled conversations (docs/evaluation.md). The first three fifths give feedback, and the rest are measured.
"""

import argparse
import random
import sys
from itertools import cycle, groupby, islice
from pathlib import Path
from statistics import mean, median

import pymongo

from stillroom import Stillroom
from stillroom.model.labelled import read_conversations
from tests.support.stack import eventually, start_stack

TOP = 10
TASTES = {
    "shorter": lambda memory: -len(memory.text),
    "longer": lambda memory: len(memory.text),
    "newer": lambda memory: memory.valid_from.timestamp(),
}


def load(memory, conversations):
    receipts = []
    for conversation in conversations:
        for session_id, run in groupby(conversation.messages, key=lambda message: message.session_id):
            turns = [message.model_dump(exclude={"session_id"}, exclude_unset=True) for message in run]
            for start in range(0, len(turns), 200):
                sent = memory.add(turns[start : start + 200], user_id=conversation.user_id, session_id=session_id)
                receipts.append(sent.receipt_id)
    for receipt in receipts:
        eventually(lambda receipt=receipt: memory.receipt(receipt).status == "ready", seconds=3600, every=0.5)


def questions(conversations):
    return [
        (conversation.user_id, question)
        for conversation in conversations
        for question in conversation.questions
        if question.evidence and question.category != "adversarial"
    ]


def drawn(asked, count, chance):
    return list(islice(cycle(chance.sample(asked, len(asked))), count))


def answers(memory, question):
    return any(source.message_id in question.evidence for source in memory.sources)


def give_feedback(memory, asked, limit, useful_of):
    """`useful_of(memories, question)` picks the useful ones, and the rest are called useless."""
    for user_id, question in asked:
        found = memory.search(question.question, user_id=user_id, limit=limit)
        useful = [each.id for each in useful_of(found.memories, question)]
        useless = [each.id for each in found.memories if each.id not in useful]
        memory.feedback(found.trace_id, useful=useful, useless=useless)


def results(memory, asked):
    return [memory.search(question.question, user_id=user_id, limit=3 * TOP).memories for user_id, question in asked]


def recall(found, asked):
    def of(memories, question):
        top = list(dict.fromkeys(source.message_id for each in memories for source in each.sources))[:TOP]
        return len(set(question.evidence).intersection(top)) / len(set(question.evidence))

    return mean(of(memories, question) for memories, (_, question) in zip(found, asked, strict=True))


def truthful(memories, question):
    return [each for each in memories if answers(each, question)]


def inverted(memories, question):
    return [each for each in memories if not answers(each, question)]


def labels(memory, afresh, teachers, others, options):
    everyone, measured = questions(teachers + others), questions(others)
    afresh()
    first, before = results(memory, everyone), results(memory, measured)
    give_feedback(memory, questions(teachers), options.limit, truthful)
    report = memory.learn()
    old, new = recall(before, measured), recall(results(memory, measured), measured)
    memory.rollback("ranker-0")
    restored = results(memory, everyone) == first
    print(f"{report.summary}\nrecall@{TOP} of the others: {old:.3f} to {new:.3f}; rollback exact: {restored}")
    return report.promoted and new - old >= 0.05 and restored


def taste(memory, afresh, teachers, others, options):
    measured, passed = questions(others), True
    for name, liking in TASTES.items():
        afresh()
        middle = {each.user_id: median(map(liking, memory.memories(user_id=each.user_id))) for each in others}

        def share(found, liking=liking, middle=middle):
            pairs = zip(found, measured, strict=True)
            return mean(liking(each) > middle[user_id] for memories, (user_id, _) in pairs for each in memories[:TOP])

        before = results(memory, measured)
        asked = drawn(questions(teachers), 200, random.Random(0))
        give_feedback(memory, asked, options.limit, lambda found, _, liking=liking: sorted(found, key=liking)[-3:])
        promoted, after = memory.learn().promoted, results(memory, measured)
        print(
            f"{name}: promoted {promoted}; share of the others' top {TOP} beyond their median memory "
            f"{share(before):.3f} to {share(after):.3f}; recall {recall(before, measured):.3f} to "
            f"{recall(after, measured):.3f}"
        )
        passed &= promoted and share(after) - share(before) >= 0.02
    return passed


def noise(memory, afresh, teachers, others, options):
    everyone, promotions = teachers + others, {"random": 0, "inverted": 0}
    for seed in range(options.runs):
        chance = random.Random(seed)

        def at_random(found, _, chance=chance):
            return chance.sample(found, min(len(found), 3))

        afresh()
        give_feedback(memory, drawn(questions(everyone), 200, chance), options.limit, at_random)
        promotions["random"] += memory.learn().promoted
        afresh()
        liar = everyone[seed % len(everyone)]
        give_feedback(memory, drawn(questions([liar]), 140, chance), options.limit, inverted)
        rest = questions([each for each in everyone if each is not liar])
        give_feedback(memory, drawn(rest, 60 * (seed % 2), chance), options.limit, truthful)  # or they say nothing
        promotions["inverted"] += memory.learn().promoted
    print(f"promotions in {options.runs} runs: {promotions}")
    return max(promotions.values()) <= options.runs / 20


def main():
    trials = {"labels": labels, "taste": taste, "noise": noise}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("trial", choices=trials)
    parser.add_argument("file", type=Path)
    parser.add_argument("--weights", type=Path, help="a file from `stillroom fit`, to start from")
    parser.add_argument("--limit", type=int, default=TOP, help="the results that each feedback is about")
    parser.add_argument("--runs", type=int, default=20, help="seeds, for noise")
    parser.add_argument("--data", type=Path, help="a scratch folder that keeps the conversations between runs")
    options = parser.parse_args()
    conversations = read_conversations(options.file.read_bytes(), str(options.file))
    env = {"STILLROOM_WEIGHTS": str(options.weights.absolute())} if options.weights else {}
    with (
        start_stack(env, data=options.data) as stack,
        Stillroom(stack.url) as memory,
        pymongo.MongoClient(stack.info["mongo"]) as mongo,
    ):
        known = {user.user_id for user in memory.users()}
        load(memory, [each for each in conversations if each.user_id not in known])
        for conversation in conversations:
            memory.open_session("questions", user_id=conversation.user_id)

        def afresh():
            """No route drops feedback and keeps the memories, and embedding them again would take most of the time."""
            mongo.stillroom.feedback.delete_many({})
            if memory.learning_status().active["ranker"] != "ranker-0":
                memory.rollback("ranker-0")

        split = len(conversations) * 3 // 5
        passed = trials[options.trial](memory, afresh, conversations[:split], conversations[split:], options)
    sys.exit(0 if passed else 1)


if __name__ == "__main__":
    main()
