"""`make chaos`: kills each of the eight parts at random under load, on a temporary stack on loopback."""

import argparse
import random
import sys

from tests.chaos.run import run
from tests.support.stack import start_stack

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--messages", type=int, default=10_000)
parser.add_argument("--kills", type=int, default=56)
parser.add_argument("--seed", type=int, default=random.randrange(10**6))
parser.add_argument("--scale", default="extraction=2,embedding=2")
parser.add_argument("--data", help="Keep the stack's data and logs in this folder.")
arguments = parser.parse_args()

print(f"Seed {arguments.seed}: a calm run, then the same {arguments.messages} messages under fire.", flush=True)
with start_stack(scale=arguments.scale, data=arguments.data) as stack:
    report = run(stack, arguments.messages, arguments.kills, arguments.seed)
print(f"{report.kills.total()} kills {dict(report.kills)}, {report.messages} messages, {report.memories} memories.")
print("\n".join(report.faults) or "Nothing was lost or doubled, and the memories equal the calm run's.")
sys.exit(bool(report.faults))
