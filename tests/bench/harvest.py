"""Memory and time of reading large transcripts: `python -m tests.bench.harvest [--mb 500] [CASE...]`.

Each case is generated at a quarter of the size and at the whole, and read by `stillroom harvest --dry-run` in a process
of its own. The yardstick is another process that only parses the file with `json`: a line at a time, or an array at
once, which takes a few GB. Times are CPU seconds, start-up included.
"""

import argparse
import json
import random
import resource
import socket
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from tests.support import transcripts as t

MOST_MEGABYTES = 200
MOST_RATIO = 3
MOST_GROWTH = 1.5

_PARSE_LINES = "import json, sys\nfor line in open(sys.argv[1]): json.loads(line)"
_PARSE_ARRAY = "import json, sys\njson.load(open(sys.argv[1]))"

_RANDOM = random.Random(0)
_WORDS = "the a kiln glaze test build we should use cache queue fix why does it fail when I run with naïve `x<y`\n"
_PROSE = " ".join(_RANDOM.choices(_WORDS.split(" "), k=200_000))


def prose(characters):
    start = _RANDOM.randrange(len(_PROSE) - 2 * characters)
    return f"{start} {_PROSE[start : start + _RANDOM.randint(characters // 2, characters * 3 // 2)]}"


def claude_code(tools=3):
    for n in count(step=20):
        yield t.claude_entry(n, "user", prose(200)), 1
        for call in range(n + 1, n + 1 + 2 * tools, 2):
            yield t.claude_entry(call, "assistant", [{"type": "tool_use", "input": {"command": prose(100)}}]), 0
            yield t.claude_entry(call + 1, "user", [{"type": "tool_result", "content": prose(3000)}]), 0
        yield t.claude_entry(n + 19, "assistant", [t.text(prose(1000))]), 1


def pi():
    yield t.pi_header(), 0
    for n in count(1, 4):
        yield t.pi_entry(n, "user", prose(200)), 1
        yield t.pi_entry(n + 1, "assistant", [{"type": "toolCall", "arguments": {"command": prose(100)}}]), 0
        yield t.pi_entry(n + 2, "toolResult", [t.text(prose(3000))]), 0
        yield t.pi_entry(n + 3, "assistant", [t.text(prose(1000))]), 1


def codex():
    yield t.codex_header(), 0
    for n in count(1, 3):
        yield from zip(t.codex_turn(n, "user", prose(200)), (0, 1), strict=True)
        yield t.codex_line(n + 1, "response_item", type="function_call_output", output=prose(3000)), 0
        yield from zip(t.codex_turn(n + 2, "assistant", prose(1000)), (0, 1), strict=True)


def export(conversation):
    for n in count():
        yield conversation(f"c{n}", [prose(size) for size in (200, 1500) * 5]), 10


CASES = {
    "claude-code": (claude_code, False),
    "claude-code-no-tools": (lambda: claude_code(tools=0), False),
    "pi": (pi, False),
    "codex": (codex, False),
    "chatgpt": (lambda: export(t.chatgpt), True),
    "claude-ai": (lambda: export(t.claude_ai), True),
    "sharegpt": (lambda: export(t.sharegpt), True),
    "openai": (lambda: export(t.openai), False),
}
"""The records, each with its number of messages, and whether they form one array."""


@dataclass
class Figures:
    seconds: float
    parsing_seconds: float
    megabytes: float


_BETWEEN = """
import json, resource, subprocess, sys
subprocess.run(sys.argv[1:], stderr=subprocess.DEVNULL, check=True)
print(json.dumps(resource.getrusage(resource.RUSAGE_CHILDREN)), file=sys.stderr)
"""


def measure(case, megabytes, folder):
    path = folder / case
    try:
        messages = write(path, case, megabytes)
        parsing = _seconds(_run(["-c", _PARSE_ARRAY if CASES[case][1] else _PARSE_LINES, str(path)])[1])
        with socket.socket() as held:  # bound but not listening: an address that is sure to have no stack
            held.bind(("127.0.0.1", 0))
            options = ["--user", "bench", "--format", "json", "--url", f"http://127.0.0.1:{held.getsockname()[1]}"]
            output, usage = _run(["-m", "stillroom_cli", "harvest", str(path), "--dry-run", *options])
    finally:
        path.unlink(missing_ok=True)
    assert json.loads(output)["messages"] == messages, f"{case}: not all of its {messages} messages were read"
    return Figures(_seconds(usage), parsing, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024))


def write(path, case, megabytes):
    """Gives the number of messages."""
    records, is_array = CASES[case]
    messages = size = 0
    with path.open("w") as file:
        for record, turns in records():
            line = json.dumps(record)
            size += file.write(("," if size else "[") + line if is_array else line + "\n")
            messages += turns
            if size >= megabytes * 1e6 and turns:
                break
        file.write("]" if is_array else "")
    return messages


def _run(arguments):
    """Through a small process in between: a child's peak memory starts at that of whoever started it."""
    done = subprocess.run([sys.executable, "-c", _BETWEEN, sys.executable, *arguments], capture_output=True, check=True)
    return done.stdout, resource.struct_rusage(json.loads(done.stderr))


def _seconds(usage):
    return usage.ru_utime + usage.ru_stime


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=", ".join(CASES))
    parser.add_argument("--mb", type=float, default=500, help="the size of each file")
    arguments = parser.parse_args()
    print("| Case | MB | Peak memory, MB | CPU s | JSON alone, s | Ratio | Time a byte, against a quarter the size |")
    print("|---|---|---|---|---|---|---|")
    missed = []
    with tempfile.TemporaryDirectory() as scratch:
        for case in arguments.cases or CASES:
            quarter, whole = (measure(case, arguments.mb * part, Path(scratch)) for part in (0.25, 1))
            ratio, growth = whole.seconds / whole.parsing_seconds, whole.seconds / quarter.seconds / 4
            figures = f"{whole.megabytes:.0f} | {whole.seconds:.1f} | {whole.parsing_seconds:.1f} | {ratio:.1f}"
            print(f"| {case} | {arguments.mb:g} | {figures} | {growth:.2f} |", flush=True)
            if whole.megabytes >= MOST_MEGABYTES or ratio > MOST_RATIO or growth > MOST_GROWTH:
                missed.append(case)
    if missed:
        sys.exit(f"Over {MOST_MEGABYTES} MB, {MOST_RATIO} times the parsing, or linear time: {', '.join(missed)}.")


if __name__ == "__main__":
    main()
