"""`make bench`: each figure as a ratio to a baseline from the same run. Run it on a machine that is otherwise idle."""

import argparse
import os
import sys
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from tests.bench import contexts, costs, crowds, growth, reads, recall, spaces, writes
from tests.support.stack import start_stack

ON_ONE_STACK = (writes.one_message, reads.warm, reads.many_users, reads.cold, costs.memory)
ON_ONE_STACK += (
    costs.unit_costs,
    growth.growth,
    spaces.spaces,
    spaces.large_space,
    writes.accepting,
    writes.live_during_import,
    crowds.hogs,
    crowds.crowd,
)
ON_THEIR_OWN = (reads.proxy, writes.llm_replicas)

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("files", nargs="*", type=Path, help="Labelled conversations, for contexts, recall and rates.")
parser.add_argument("--only", nargs="+", help="Names of measurements, such as warm, cold, contexts or recall.")
parser.add_argument("--rerank", action="store_true", help="Also measure recall with the cross-encoder.")
arguments = parser.parse_args()

shared = [("recall", partial(recall.recall, path=path, rerank=arguments.rerank)) for path in arguments.files]
shared += [("long_answers", partial(recall.long_answers, path=path)) for path in arguments.files]
shared += [("contexts", partial(contexts.contexts, path=path)) for path in arguments.files]
shared += [(measure.__name__, measure) for measure in ON_ONE_STACK]
apart = [("past_the_cap", lambda _, path=path: recall.past_the_cap(path)) for path in arguments.files[:1]]
apart += [(measure.__name__, measure) for measure in ON_THEIR_OWN]

print(f"{os.cpu_count()} cores. Each line names what it is compared with.", flush=True)
missed = False
for group in (shared, apart):
    measures = [measure for name, measure in group if not arguments.only or name in arguments.only]
    with ExitStack() as running:
        stack = running.enter_context(start_stack()) if measures and group is shared else None
        for measure in measures:
            for figure in measure(stack):
                print(figure, flush=True)
                missed |= not figure.holds
sys.exit(missed)
