"""Finds the patterns of a package, builds texts that make them work hard, and tells how their cost grows."""

import ast
import importlib
import pkgutil
import re
import signal
import string
import time
from collections import defaultdict
from contextlib import suppress
from functools import cache
from itertools import product
from operator import add
from pathlib import Path
from re import _compiler, _parser
from typing import NamedTuple

import regex

FILLERS = (" ", "\n", ".", "a", "A", "1", "a ", "-", ", ", "東")
_ALPHABET = "a1 A\n" + string.punctuation + string.ascii_letters + string.digits + "\t\ré東"
_STEP = 8
_MOST_GROWTH = 3 * _STEP
"""Linear work grows 8 times in a step, and quadratic work 64 times."""
_NOISE = 0.001
"""Seconds of CPU that are too few to judge by."""
_HOPELESS = 0.001
"""Seconds a character, after which work is not waited for: it may be exponential."""


class Pump(NamedTuple):
    prefix: str
    unit: str
    suffix: str = ""

    def text(self, size):
        """Each "§" becomes a word of its own, which no cache has seen and no set holds."""
        first, *rest = (self.unit * (size // (len(self.unit) + 4 * self.unit.count("§")))).split("§")
        words = ("".join(letters) for letters in product("bdfgklmnprstvaeiou", repeat=5))
        return self.prefix + first + "".join(map(add, words, rest)) + self.suffix


def cpu(work, text, most=20.0):
    """Seconds of this thread's CPU, which other processes do not add to. The work is stopped after `most`."""

    def stop(*_):
        if time.thread_time() - started > most:  # the timer is coarse, and counts other threads too
            raise TimeoutError

    before, started = signal.signal(signal.SIGPROF, stop), time.thread_time()
    with suppress(TimeoutError):
        try:
            signal.setitimer(signal.ITIMER_PROF, most, 0.05)
            work(text)
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)
    signal.signal(signal.SIGPROF, before)
    return time.thread_time() - started


def outgrows(work, pump, size):
    """Whether the cost grows too fast from this size, and twice more from four times this size.

    Work that is bounded by a long reach looks quadratic until the text is longer than that.
    """
    for small in (size, 4 * size, 4 * size + 64):
        if (spent := cpu(work, pump.text(small), small * _HOPELESS)) > small * _HOPELESS:
            return True
        allowed = _MOST_GROWTH * spent + _NOISE
        if cpu(work, pump.text(_STEP * small), allowed) <= allowed:
            return False
    return True


def worst_pump(work, pumps, size, tried):
    """A pump that outgrows linear time, among the few that cost most while they are short."""
    costly = sorted(pumps, key=lambda pump: -cpu(work, pump.text(size // 4), size * _HOPELESS / 40))
    return next((pump for pump in costly[:tried] if outgrows(work, pump, size)), None)


def pumps_for(pattern, fillers=()):
    """For each repeat in the pattern: a long run of what it takes, and the way to it over and over."""
    ways = [("", filler) for filler in FILLERS]
    if isinstance(pattern, re.Pattern):
        _sample(_parser.parse(pattern.pattern, pattern.flags), "", ways)
    ways += [(way, filler) for way, _ in ways for filler in fillers]
    pumps = {
        pump
        for way, unit in ways
        for pump in (Pump(way, unit), Pump("x" + way, unit), Pump(way, unit[:1] + way), Pump(way, unit + " " + way))
    }
    return sorted(
        pump._replace(suffix=end) for pump in pumps if pump.unit for end in ("\0x", "\n\0x")[: 1 + bool(fillers)]
    )


def _sample(nodes, way, ways):
    """Some texts that the nodes match. Adds to `ways` what leads to each open repeat, with what that repeats."""
    texts = [""]
    for op, value in nodes:
        here, found = way + texts[0], [""]
        if op.name in ("LITERAL", "NOT_LITERAL", "ANY", "IN"):
            found = _characters(op, tuple(value) if op.name == "IN" else value)
        elif op.name == "BRANCH":
            found = [text for branch in value[1] for text in _sample(branch, here, ways)[:2]]
        elif op.name in ("SUBPATTERN", "ATOMIC_GROUP"):
            found = _sample(value[-1] if op.name == "SUBPATTERN" else value, here, ways)
        elif op.name in ("ASSERT", "ASSERT_NOT"):
            seen = _sample(value[1], here, ways)
            found = seen if op.name == "ASSERT" and value[0] < 0 and not here else found
        elif op.name.endswith("_REPEAT"):
            least, most, body = value
            units = _sample(body, here, ways)
            if most == _parser.MAXREPEAT:
                ways += [(way + text, unit) for text in texts[:2] for unit in ("", *units[:6])]
                ways.append((here, here[-1:]))
            found = [unit * least for unit in units]
        texts = list(dict.fromkeys([*(texts[0] + text for text in found), *(text + found[0] for text in texts)]))
    return texts


@cache
def _characters(op, value):
    """One character of each sort that a class takes."""
    own = [chr(code) for kind, code in value if kind.name == "LITERAL"] if op.name == "IN" else []
    own += [chr(code[0]) for kind, code in value if kind.name == "RANGE"] if op.name == "IN" else []
    if op.name == "LITERAL":
        return [chr(value)]
    takes = _compiler.compile(_parser.SubPattern(_parser.State(), [(op, value)])).match
    sorts = {}
    for c in filter(takes, [*_ALPHABET, *own]):
        sorts.setdefault((c.isalpha(), c.isupper(), c.isdigit(), c.isspace(), c == "\n", c.isascii()), c)
    return list(sorts.values()) or [""]


def patterns_in(packages):
    """By name: each pattern that a module holds or writes inline, and whether it is only ever tried at one place."""
    modules = [importlib.import_module(name) for name in packages]
    for package in list(modules):
        found = pkgutil.walk_packages(getattr(package, "__path__", []), f"{package.__name__}.")
        modules += [importlib.import_module(each.name) for each in found if not each.name.endswith("__main__")]
    trees = {module: ast.parse(Path(module.__file__).read_text()) for module in modules}
    uses = defaultdict(set)
    for module, tree in trees.items():
        for pattern, method in _uses(tree, vars(module)):
            uses[pattern].add(method)
    named = {}
    for module, tree in trees.items():
        for name, value in vars(module).items():
            for at, pattern in enumerate(_held(value, set())):
                named.setdefault(pattern, f"{module.__name__}.{name}" + (f"[{at}]" if pattern is not value else ""))
        for place, pattern, method in _inline(tree, vars(module)):
            named.setdefault(pattern, f"{module.__name__}:{place}")
            uses[pattern].add(method)
    return {(name, pattern): uses[pattern] or {"search"} for pattern, name in named.items()}


def as_used(pattern, methods):
    if methods <= {"match", "fullmatch"}:
        return lambda text: [getattr(pattern, method)(text) for method in methods]
    return pattern.findall


def _held(value, seen):
    if isinstance(value, re.Pattern | regex.Pattern):
        yield value
    elif id(value) not in seen:
        seen.add(id(value))
        ours = (value if isinstance(value, type) else type(value)).__module__.startswith("stillroom")
        if isinstance(value, dict):
            inside = [*value, *value.values()]
        elif isinstance(value, list | tuple | set | frozenset):
            inside = value
        else:
            inside = getattr(value, "__dict__", {}).values() if ours else ()
        for each in inside:
            yield from _held(each, seen)


def _value(node, names):
    """What an expression made only of a module's own names comes to, or None."""
    if not any(isinstance(part, ast.Call) for part in ast.walk(node)):
        with suppress(NameError, AttributeError):
            return eval(compile(ast.Expression(node), "", "eval"), dict(names))
    return None


def _uses(tree, names):
    """Each mention of a named pattern, with the method called. One that is handed on may be searched with."""
    for parent in ast.walk(tree):
        for loop in [parent] if isinstance(parent, ast.For) else getattr(parent, "generators", ()):
            own = {node.id for node in ast.walk(loop.target) if isinstance(node, ast.Name)}
            for pattern in _held(names.get(getattr(loop.iter, "id", None)), set()):
                for node in ast.walk(parent):
                    if isinstance(node, ast.Attribute) and getattr(node.value, "id", None) in own:
                        yield pattern, node.attr
        for node in ast.iter_child_nodes(parent):
            if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load):
                value = names.get(node.id)
            elif isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name):
                value = getattr(names.get(node.value.id), "__dict__", {}).get(node.attr)
            else:
                continue
            if isinstance(value, re.Pattern | regex.Pattern):
                yield value, parent.attr if isinstance(parent, ast.Attribute) else "search"


def _inline(tree, names):
    functions = (node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef))
    for call in (node for function in functions for node in ast.walk(function) if isinstance(node, ast.Call)):
        module, method = getattr(getattr(call.func, "value", None), "id", None), getattr(call.func, "attr", None)
        if module == "re" and method != "escape" and isinstance(source := _value(call.args[0], names), str):
            others = (_value(node, names) for node in [*call.args[1:], *(keyword.value for keyword in call.keywords)])
            flags = next((flag for flag in others if isinstance(flag, re.RegexFlag)), 0)
            yield f"{call.lineno}:{call.col_offset}", re.compile(source, flags), method
