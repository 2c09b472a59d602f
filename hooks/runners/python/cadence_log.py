"""What the listeners for pytest and unittest share. Every Python process loads it, so it imports little up front."""

from __future__ import annotations

import os
import sys
from types import TracebackType

HOME = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
RUN = os.path.basename(HOME)
# Tests replace these with mocks.
OPEN, WRITE, CLOSE, PROCESS_ID = os.open, os.write, os.close, os.getpid


def is_ours() -> bool:
    return os.environ.get("CADENCE_RUN") == RUN


def log(runner: str, event: str, **fields: object) -> None:
    import json

    line = json.JSONEncoder(ensure_ascii=False).encode({"runner": runner, "event": event, **fields})
    file = OPEN(f"{HOME}/events/python-{PROCESS_ID()}", os.O_WRONLY | os.O_CREAT | os.O_APPEND)
    WRITE(file, f"{line}\n".encode(errors="replace"))
    CLOSE(file)


def selection() -> list[list[str]] | None:
    """The file and the name of each wanted test, if only some are to run. A doctest's name starts with a dot."""
    import json

    path = os.path.join(HOME, "only", "python.json")
    if not os.path.exists(path):
        return None
    with open(path, encoding="utf-8") as file:
        wanted: list[list[str]] = json.load(file)
    return wanted


def definition(owner: object, name: str, file: str) -> dict[str, object]:
    """The place of a test of a module or class. An inherited or imported one belongs where it is spelt out."""
    import inspect

    suites, line = [], None
    if isinstance(owner, type):
        owner = next((base for base in owner.__mro__ if name in vars(base)), owner)
        suites = [part for part in owner.__qualname__.split(".") if part != "<locals>"]
        file = getattr(inspect.getmodule(owner), "__file__", None) or file
    code = getattr(inspect.unwrap(getattr(owner, name, len)), "__code__", None)
    # A wrapper that hides its function has another name and says nothing about the place.
    if code and code.co_name == name:
        line = code.co_firstlineno
        file = code.co_filename if os.path.isabs(code.co_filename) and not suites else file
    return {"file": os.path.abspath(file), "line": line, "path": [*suites, name]}


def doctest_definition(doctest: object) -> dict[str, object]:
    file, name, start = (getattr(doctest, field) for field in ("filename", "name", "lineno"))
    first = next(iter(getattr(doctest, "examples")), None)
    line = start + first.lineno + 1 if first and start is not None else None
    is_a_modules = name in sys.modules and getattr(sys.modules[name], "__file__", None) == file
    return {"file": file, "line": line, "path": ["(doctest)", "(module)" if is_a_modules else name.rpartition(".")[2]]}


def key(place: dict[str, object]) -> list[str]:
    """What `selection` holds for a test."""
    *suites, name = place["path"]  # type: ignore[misc]
    return [os.path.realpath(str(place["file"])), "." * (suites == ["(doctest)"]) + name.partition("[")[0]]


def stack(trace: TracebackType | None) -> str:
    import traceback

    return "".join(f"{frame.f_code.co_filename}:{line}\n" for frame, line in traceback.walk_tb(trace))
