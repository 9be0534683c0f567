"""The supervisor as `launched` runs it. It answers with one line of JSON: `stack.json`, or why it cannot start."""

import json
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from stillroom.errors import SetupError
from stillroom_local.services import parse_scale
from stillroom_local.supervisor import up


def answer(content: dict[str, Any]) -> None:
    print(json.dumps(content), flush=True)


def tell(text: str) -> None:
    with suppress(OSError):
        print(f"stillroom: {text}", file=sys.stderr, flush=True)


def main() -> None:
    data, port = sys.argv[1:]
    try:
        up(Path(data), int(port), parse_scale(""), say=tell, on_ready=answer)
    except SetupError as error:
        answer({"error": str(error)})
        sys.exit(2)


if __name__ == "__main__":
    main()
