"""A pytest plug-in that logs each result under the place where its test is defined.

It is found through an entry point on PYTHONPATH, so a command that replaces that variable runs
without it and does not fail.
"""

from __future__ import annotations

import inspect
import json
import os
import traceback
import uuid
from pathlib import Path
from typing import Any, Generator

import pytest

HOME = Path(__file__).parent.parent
Wrapper = Generator[None, Any, None]


def is_ours() -> bool:
    return os.environ.get("CADENCE_RUN") == HOME.name


def log(name: str, event: str, **fields: object) -> None:
    line = json.dumps({"runner": "pytest", "event": event, **fields}, ensure_ascii=False)
    with open(HOME / "events" / name, "a", encoding="utf-8", errors="replace") as file:
        file.write(line + "\n")


def definition(item: Any) -> dict[str, Any]:
    """An inherited or imported test belongs to the file and class that spell it out."""
    name = getattr(item, "originalname", None) or item.name
    file, suites, line = str(getattr(item, "path", None) or item.fspath), [], None
    owner = getattr(item, "module", None)
    if getattr(item, "cls", None):
        owner = next((base for base in item.cls.__mro__ if name in vars(base)), item.cls)
        suites = [part for part in owner.__qualname__.split(".") if part != "<locals>"]
        file = getattr(inspect.getmodule(owner), "__file__", None) or file
    code = getattr(inspect.unwrap(getattr(owner, name, len)), "__code__", None)
    # A wrapper that hides its function has another name and says nothing about the place.
    if code and code.co_name == name:
        line = code.co_firstlineno
        file = code.co_filename if os.path.isabs(code.co_filename) and not suites else file
    return {"file": file, "line": line, "path": [*suites, item.name]}


def reason(report: Any) -> str:
    if isinstance(report.longrepr, tuple):
        return str(report.longrepr[2]).replace("Skipped: ", "", 1)
    crash = getattr(report.longrepr, "reprcrash", None)
    text = str(crash.message if crash else report.longrepr)
    return next((line[1:].strip() for line in reversed(text.splitlines()) if line.startswith("E ")), text)


def stack_of_crash(item: Any, error: Any) -> str | None:
    """The stack of an error that is not a failed assertion, a failed doctest or a call of `pytest.fail`."""
    if not isinstance(item, pytest.Function) or error.errisinstance((AssertionError, pytest.fail.Exception)):
        return None
    return "".join(f"{frame.f_code.co_filename}:{line}\n" for frame, line in traceback.walk_tb(error.tb))


class Recorder:
    def __init__(self, config: Any) -> None:
        self.name = uuid.uuid4().hex
        self.root = Path(str(config.rootdir))
        self.running: dict[str, Any] | None = None
        # The message and the stack of the error that the step being reported has raised.
        self.error: tuple[str, str | None] | None = None
        self.only: list[list[str]] | None = None
        only = HOME / "only" / "pytest.json"
        if only.exists():
            self.only = json.loads(only.read_text(encoding="utf-8"))
            config.option.maxfail = 0
            config.option.continue_on_collection_errors = True
        log(self.name, "start")

    def ignores(self, collection_path: Path) -> bool | None:
        """Leaves out a file that neither holds a wanted test nor can inherit one, which saves importing it."""
        if self.only is None or collection_path.suffix != ".py" or not collection_path.name.startswith("test"):
            return None
        files = {Path(file) for file, _ in self.only}
        if collection_path.resolve() in files or any(file.name == "__init__.py" for file in files):
            return None
        text = collection_path.read_text(encoding="utf-8", errors="replace")
        return None if any(file.stem in text for file in files) else True

    # Earlier versions give this hook another argument, and refuse a plug-in that names one they lack.
    if int(pytest.__version__.partition(".")[0]) >= 7:
        pytest_ignore_collect = ignores

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items: list[Any]) -> None:
        def key(item: Any) -> list[str]:
            return [os.path.realpath(definition(item)["file"]), item.name.partition("[")[0]]

        if self.only is not None:
            items[:] = [item for item in items if key(item) in self.only]

    def pytest_sessionfinish(self, session: Any) -> None:
        # A later run in the same command may hold the wanted tests.
        if self.only is not None and session.exitstatus == pytest.ExitCode.NO_TESTS_COLLECTED:
            session.exitstatus = pytest.ExitCode.OK

    def pytest_deselected(self, items: list[Any]) -> None:
        for item in items:
            log(self.name, "filtered", **definition(item))

    @pytest.hookimpl(hookwrapper=True)
    def pytest_make_collect_report(self, collector: Any) -> Wrapper:
        report = (yield).get_result()
        if not report.passed:
            file = str(getattr(collector, "path", None) or collector.fspath)
            log(self.name, "broken" if report.failed else "skippedFile", file=file, detail=reason(report))

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_protocol(self, item: Any) -> Wrapper:
        # Set around each test only, since xdist's workers must still see the run as theirs.
        os.environ["CADENCE_RUN"] = "nested"
        self.running = definition(item)
        yield
        self.running = None
        os.environ["CADENCE_RUN"] = HOME.name

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, item: Any, call: Any) -> Wrapper:
        raised = call.excinfo
        yield
        # The error of a unittest case is known only afterwards.
        error = call.excinfo or raised
        self.error = (error.exconly(), stack_of_crash(item, error)) if error else None

    def pytest_runtest_logreport(self, report: Any) -> None:
        if self.running is not None:
            self.record(report)

    @pytest.hookimpl(optionalhook=True)
    def pytest_handlecrashitem(self, crashitem: str) -> None:
        file, *path = crashitem.split("::")
        log(self.name, "test", file=str(self.root / file), path=path, outcome="failed", detail="worker crashed")

    def record(self, report: Any) -> None:
        is_subtest = hasattr(report, "context")
        (message, crash), self.error = self.error or (None, None), None
        if hasattr(report, "wasxfail"):
            outcome, detail = "skipped", f"xfail {report.wasxfail}".strip()
        elif report.failed:
            outcome, detail = "failed", reason(report)
        elif report.passed and message:
            outcome, detail = "failed", f"a plug-in reports it as passed, although it raised {message}"
        elif report.skipped and not is_subtest:
            outcome, detail = "skipped", reason(report)
        elif report.passed and report.when == "call" and not is_subtest:
            outcome, detail = "passed", None
        else:
            return
        log(self.name, "test", outcome=outcome, detail=detail, crash=crash, **(self.running or {}))


@pytest.hookimpl(hookwrapper=True)
def pytest_load_initial_conftests() -> Wrapper:
    failure = (yield).excinfo
    if failure and is_ours() and hasattr(failure[1], "path"):
        error = failure[1]
        log(uuid.uuid4().hex, "broken", file=os.path.dirname(str(error.path)), detail=str(error))


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config: Any) -> None:
    # That report is asked for only in case this plug-in is not loaded.
    if str(HOME) in (getattr(config.option, "xmlpath", None) or ""):
        config.option.xmlpath = None
    if is_ours():
        config.pluginmanager.register(Recorder(config))
