import ast
from collections import Counter

from tests.support.manual import ROOT


def test_a_class_name_means_one_thing():
    sources = (path for folder in ("shared/stillroom", "services") for path in (ROOT / folder).rglob("*.py"))
    names = Counter(
        n.name for path in sources for n in ast.parse(path.read_bytes()).body if isinstance(n, ast.ClassDef)
    )
    # The SDK gives these two replies some methods.
    assert {name for name, count in names.items() if count > 1} == {"Context", "SearchResult"}
