"""A pytest plug-in that logs each result under the place where its test is defined.

It is found through an entry point on PYTHONPATH, so a command that replaces that variable runs
without it and does not fail.
"""

from __future__ import annotations

import os
import re
import sys
from pathlib import Path
from typing import Any, Generator

import cadence_log
import pytest
from cadence_log import HOME, RUN, is_ours

Wrapper = Generator[None, Any, None]


def log(event: str, **fields: object) -> None:
    cadence_log.log("pytest", event, **fields)


def definition(item: Any) -> dict[str, Any]:
    if getattr(item, "dtest", None):
        return cadence_log.doctest_definition(item.dtest)
    owner = getattr(item, "cls", None) or getattr(item, "module", None)
    name, file = getattr(item, "originalname", None) or item.name, getattr(item, "path", None) or item.fspath
    place: dict[str, Any] = cadence_log.definition(owner, name, str(file))
    return {**place, "path": [*place["path"][:-1], item.name]}


def scenario_of(item: Any) -> dict[str, Any] | None:
    """The place of the Gherkin scenario that pytest-bdd has made a test of."""
    function = getattr(item, "function", None)
    registry = getattr(sys.modules.get("pytest_bdd.scenario"), "scenario_wrapper_template_registry", None)
    scenario = registry.get(function) if registry and function else getattr(function, "__scenario__", None)
    if scenario is None:
        return None
    row = "".join(item.name.partition("[")[1:])
    return {"file": str(scenario.feature.filename), "line": scenario.line_number, "path": [f"{scenario.name} {row}".strip()]}


def places(item: Any) -> list[dict[str, Any]]:
    """A scenario is logged where it stands, and also as its test function if the module spells one out."""
    scenario = scenario_of(item)
    if scenario is None:
        return [definition(item)]
    is_spelt_out = f"def {item.originalname}(" in Path(str(item.fspath)).read_text(encoding="utf-8", errors="replace")
    return [scenario, definition(item)] if is_spelt_out else [scenario]


def reason(report: Any) -> str:
    if isinstance(report.longrepr, tuple):
        return str(report.longrepr[2]).replace("Skipped: ", "", 1)
    crash = getattr(report.longrepr, "reprcrash", None)
    text = str(crash.message if crash else report.longrepr)
    # A doctest's report starts with a numbered listing, which says nothing and changes whenever the code moves.
    if not crash and "\nUNEXPECTED EXCEPTION: " in text:
        return text.partition("\nUNEXPECTED EXCEPTION: ")[2].partition("\n")[0]
    if not crash and "\nExpected" in text:
        return " ".join(text[text.index("\nExpected") :].partition("\n\n")[0].split())
    return next((line[1:].strip() for line in reversed(text.splitlines()) if line.startswith("E ")), text)


def stack_of_crash(item: Any, error: Any) -> str | None:
    """The stack of an error that is not a failed assertion, a failed doctest or a call of `pytest.fail`."""
    if not isinstance(item, pytest.Function) or error.errisinstance((AssertionError, pytest.fail.Exception)):
        return None
    return cadence_log.stack(error.tb)


class Recorder:
    def __init__(self, config: Any) -> None:
        self.root = Path(str(config.rootdir))
        self.running: list[dict[str, Any]] = []
        # The message and the stack of the error that the step being reported has raised.
        self.error: tuple[str, str | None] | None = None
        self.scenarios = cadence_log.selection("scenarios") or []
        self.only = cadence_log.selection() or ([] if self.scenarios else None)
        # A wanted doctest is run even in a project that does not collect them.
        self.documented = {Path(file) for file, name in self.only or [] if name.startswith(".")}
        if self.only is not None:
            config.args += map(str, self.documented)
            config.option.maxfail = 0
            config.option.continue_on_collection_errors = True
        log("start")

    def ignores(self, collection_path: Path) -> bool | None:
        """Leaves out a file that neither holds a wanted test nor can inherit one, which saves importing it."""
        if self.only is None or self.scenarios or collection_path.suffix != ".py" or not collection_path.name.startswith("test"):
            return None
        files = {Path(file) for file, _ in self.only}
        if collection_path.resolve() in files or any(file.name == "__init__.py" for file in files):
            return None
        text = collection_path.read_text(encoding="utf-8", errors="replace")
        may_inherit = re.search(r"^class \w+\((?!(unittest\.)?TestCase\)|object\))", text, re.MULTILINE)
        return None if may_inherit or any(file.stem in text for file in files) else True

    def collect_doctests(self, file_path: Path, parent: Any) -> Any:
        if file_path.resolve() in self.documented and not getattr(parent.config.option, "doctestmodules", True):
            from _pytest.doctest import DoctestModule

            return DoctestModule.from_parent(parent, path=file_path)
        return None

    # Earlier versions give these hooks other arguments, and refuse a plug-in that names one they lack.
    if int(pytest.__version__.partition(".")[0]) >= 7:
        pytest_ignore_collect, pytest_collect_file = ignores, collect_doctests

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items: list[Any]) -> None:
        if self.only is not None:
            items[:] = [item for item in items if self.is_wanted(item)]

    def is_wanted(self, item: Any) -> bool:
        scenario = scenario_of(item)
        if scenario and cadence_log.holds_scenario(self.scenarios, scenario["file"], scenario["line"]):
            return True
        return cadence_log.key(definition(item)) in (self.only or [])

    def pytest_sessionfinish(self, session: Any) -> None:
        # A later run in the same command may hold the wanted tests.
        if self.only is not None and session.exitstatus == pytest.ExitCode.NO_TESTS_COLLECTED:
            session.exitstatus = pytest.ExitCode.OK

    def pytest_deselected(self, items: list[Any]) -> None:
        for item in items:
            log("filtered", **places(item)[0])

    @pytest.hookimpl(hookwrapper=True)
    def pytest_make_collect_report(self, collector: Any) -> Wrapper:
        report = (yield).get_result()
        if not report.passed:
            file = str(getattr(collector, "path", None) or collector.fspath)
            log("broken" if report.failed else "skippedFile", file=file, detail=reason(report))

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_protocol(self, item: Any) -> Wrapper:
        # Set around each test only, since xdist's workers must still see the run as theirs.
        os.environ["CADENCE_RUN"] = "nested"
        self.running = places(item)
        yield
        self.running = []
        os.environ["CADENCE_RUN"] = RUN

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, item: Any, call: Any) -> Wrapper:
        raised = call.excinfo
        yield
        # The error of a unittest case is known only afterwards.
        error = call.excinfo or raised
        self.error = (error.exconly(), stack_of_crash(item, error)) if error else None

    def pytest_runtest_logreport(self, report: Any) -> None:
        if self.running:
            self.record(report)

    @pytest.hookimpl(optionalhook=True)
    def pytest_handlecrashitem(self, crashitem: str) -> None:
        file, *path = crashitem.split("::")
        log("test", file=str(self.root / file), path=path, outcome="failed", detail="worker crashed")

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
        for place in self.running:
            log("test", outcome=outcome, detail=detail, crash=crash, **place)


@pytest.hookimpl(hookwrapper=True)
def pytest_load_initial_conftests() -> Wrapper:
    failure = (yield).excinfo
    if failure and is_ours() and hasattr(failure[1], "path"):
        error = failure[1]
        log("broken", file=os.path.dirname(str(error.path)), detail=str(error))


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config: Any) -> None:
    # That report is asked for only in case this plug-in is not loaded.
    if HOME in (getattr(config.option, "xmlpath", None) or ""):
        config.option.xmlpath = None
    if is_ours():
        config.pluginmanager.register(Recorder(config))
