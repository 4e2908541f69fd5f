"""Leaves out tests as cisave has planned, and reports the results. Start reading at pytest_configure.

It reads selection.json and appends events to results.jsonl. The Go package internal/runner/plugin describes both.
"""

from __future__ import annotations

import collections
import contextlib
import functools
import json
import os
import sys

# Tests may replace these in their modules while they run, so they are taken beforehand.
from os import O_APPEND, O_WRONLY, close, write
from os import open as open_file
from os.path import basename, dirname, join, realpath
from time import perf_counter
from typing import Any, Generator

import pytest

# cisave_pytest.py sets these to the folder that holds the two files, and to the content of the first.
FOLDER: str = globals()["FOLDER"]
SELECTION: dict[str, Any] = globals()["SELECTION"]
# With one of these, the order is the user's own choice.
ORDERING_PLUGINS = ("randomly", "random_order", "pytest_order", "pytest_ordering", "dependency")
# With one of these options, the tests that run depend on earlier runs or on git.
PARTIAL_OPTIONS = ("lf", "stepwise", "testmon", "picked")
# With one of these options, the tests are split among jobs.
SPLITTING_OPTIONS = ("splits", "test-group-count", "test_group_count", "shard_id")

encode_json = json.JSONEncoder().encode
RESULTS = os.path.join(FOLDER, "results.jsonl")


def emit(*earlier: dict[str, Any], **event: Any) -> None:
    """Appends events to the results. If that fails, the tests go on, and cisave sees that results are missing."""
    with contextlib.suppress(OSError):
        # The file is opened each time, since a test may close every descriptor.
        descriptor = open_file(RESULTS, O_WRONLY | O_APPEND)
        try:
            lines = "\n".join(map(encode_json, (*earlier, event))) + "\n"
            write(descriptor, lines.encode())
        finally:
            close(descriptor)


@functools.lru_cache(maxsize=None)
def planned_path(path: str) -> str:
    """Returns a path as the selection has it.

    It follows the links that lead to the repository, and none inside it, since a link to a test is another test.
    """
    if path == dirname(path):
        return path
    folder = planned_path(dirname(path))
    joined = join(folder, basename(path))
    if (folder + os.sep).startswith(SELECTION["root"] + os.sep):
        return joined
    return realpath(joined)


def path_of(item: pytest.Item) -> str:
    # Before pytest 7, an item has only fspath.
    return str(getattr(item, "path", None) or item.fspath)


def planned_file(item: pytest.Item) -> str:
    return planned_path(path_of(item))


def coverage_threshold(config: pytest.Config) -> float | None:
    """Returns the least coverage that passes, which may be zero, or None if coverage is not being measured."""
    pytest_cov = config.pluginmanager.get_plugin("_cov")
    if getattr(pytest_cov, "cov_controller", None):
        options = getattr(pytest_cov, "options", None)
        fail_under = getattr(options, "cov_fail_under", 0)
        return float(fail_under or 0)

    # Under `coverage run` the module is loaded already. It must not be imported for a run without it.
    coverage_class = getattr(sys.modules.get("coverage"), "Coverage", None)
    current = getattr(coverage_class, "current", None)
    measurement = current() if current else None
    if measurement:
        return float(measurement.config.fail_under)
    return None


def name_cases(items: list[pytest.Item]) -> None:
    """Gives each test the name that it has in a trace, such as test_add[2/5].

    A parameter may be a secret, so it is replaced by its place among the function's parameters.
    """
    families: dict[tuple[str, str], list[pytest.Item]] = collections.defaultdict(list)
    for item in items:
        function = item.nodeid.partition("::")[2].partition("[")[0]
        families[planned_file(item), function or "test"].append(item)

    for (_, function), family in families.items():
        family.sort(key=lambda item: item.nodeid)
        for place, item in enumerate(family, start=1):
            name = function if len(family) == 1 else f"{function}[{place}/{len(family)}]"
            item.cisave_case = name  # type: ignore[attr-defined]


def case_of(item: pytest.Item) -> str:
    return str(getattr(item, "cisave_case", item.name.partition("[")[0]))


class Selector:
    """Leaves out files and cases after the user's own filters, splitters and orders have been applied."""

    def __init__(self) -> None:
        # This holds the tests before any filter.
        self.collected: list[pytest.Item] = []
        self.ranks = {file: rank for rank, file in enumerate(SELECTION["run"])}
        self.skipped = set(SELECTION["skip"])
        self.uncollected = set(SELECTION["uncollected"])
        self.skipped_cases = {file: set(cases) for file, cases in SELECTION["skip_cases"].items()}

    def is_spared(self, path: object, config: pytest.Config) -> bool | None:
        """Returns True for a file that need not be loaded, and otherwise None, which leaves the choice to pytest."""
        file = planned_path(str(path))
        # Before pytest 8, a package is ignored with its __init__.py.
        if file not in self.uncollected or file.endswith("__init__.py") or coverage_threshold(config):
            return None
        emit(offered={"file": file, "runs": False})
        return True

    if int(pytest.__version__.partition(".")[0]) >= 7:

        def pytest_ignore_collect(self, collection_path: object, config: pytest.Config) -> bool | None:
            return self.is_spared(collection_path, config)

    def pytest_itemcollected(self, item: pytest.Item) -> None:
        self.collected.append(item)

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection_finish(self, session: pytest.Session) -> None:
        config = session.config
        threshold = coverage_threshold(config)
        emit(measures_coverage=threshold is not None, coverage_threshold=bool(threshold))
        emit(incomplete=any(getattr(config.option, name, False) for name in PARTIAL_OPTIONS))

        name_cases(self.collected)
        if TRACING:
            TRACING.may_split = self.may_be_split(session)
            for item in session.items:
                TRACING.offer(item, case_of(item))

        kept = self.choose_tests(session, run_all=bool(threshold))
        left_out = [item for item in session.items if item not in kept]
        session.items[:] = [item for item in session.items if item in kept]
        if left_out:
            config.hook.pytest_deselected(items=left_out)

        has_own_order = any(config.pluginmanager.has_plugin(name) for name in ORDERING_PLUGINS)
        if SELECTION["reorder"] and not has_own_order:
            session.items.sort(key=self.rank)

    def may_be_split(self, session: pytest.Session) -> bool:
        """Reports whether a test may have been dropped for its place among the others, which any new test changes."""
        option = session.config.option
        has_filter = option.keyword or option.markexpr or option.deselect
        has_splitter = any(getattr(option, name, None) is not None for name in SPLITTING_OPTIONS)
        return len(session.items) < len(self.collected) and (has_splitter or not has_filter)

    def choose_tests(self, session: pytest.Session, run_all: bool) -> set[pytest.Item]:
        """Returns the tests that are to run, and reports each file that pytest offers."""
        # An argument such as a.py::test collects only a part of a file.
        names_tests = any("::" in argument for argument in session.config.args)
        collected_counts = collections.Counter(planned_file(item) for item in self.collected)
        tests_by_file = collections.defaultdict(list)
        for item in session.items:
            tests_by_file[planned_file(item)].append(item)

        kept: set[pytest.Item] = set()
        for file, tests in tests_by_file.items():
            runs = run_all or self.must_run(file, len(tests))
            skipped_cases = set() if run_all else self.skipped_cases.get(file, set())
            needed = [test for test in tests if runs and case_of(test) not in skipped_cases]
            kept.update(needed)

            filtered = names_tests or len(tests) < collected_counts[file]
            left_out = len(tests) - len(needed)
            emit(offered={"file": file, "tests": len(tests), "filtered": filtered, "runs": runs, "left_out": left_out})
        return kept

    def must_run(self, file: str, test_count: int) -> bool:
        is_planned = file in self.ranks or (SELECTION["unknown"] and file not in self.skipped)
        # The environment can give a file more tests than it had when it passed.
        has_more_tests = test_count > SELECTION["passed_tests"].get(file, test_count)
        return bool(is_planned or has_more_tests)

    def rank(self, item: pytest.Item) -> int:
        """Returns the position of a test's file in the selection. Unknown files come last."""
        return self.ranks.get(planned_file(item), len(self.ranks))


class Annotator:
    """Notes three things on each report, which xdist carries from its workers to the main process.

    One is the test's name in a trace. One is its file, which its ID does not give outside pytest's root folder.
    The last is the time spent on fixtures that other files use too. Leaving the file out would not save that.
    """

    def __init__(self) -> None:
        self.shared_seconds = 0.0
        self.is_last_test = False

    @pytest.hookimpl(hookwrapper=True)
    def pytest_fixture_setup(self, fixturedef: pytest.FixtureDef[Any]) -> Generator[None, Any, None]:
        started = perf_counter()
        yield
        if fixturedef.scope in ("session", "package"):
            self.shared_seconds += perf_counter() - started

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_teardown(self, nextitem: pytest.Item | None) -> None:
        self.is_last_test = nextitem is None

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_makereport(self, item: pytest.Item, call: pytest.CallInfo[None]) -> Generator[None, Any, None]:
        outcome = yield
        # The tear-down of the last test is also that of the shared fixtures.
        ends_session = call.when == "teardown" and self.is_last_test
        if outcome.excinfo is None:
            report = outcome.get_result()
            report.cisave_file = path_of(item)
            report.cisave_case = case_of(item)
            report.cisave_shared_seconds = call.duration if ends_session else self.shared_seconds
        self.shared_seconds = 0.0


class RunningTest:
    """Holds what is known of a test that has not ended."""

    def __init__(self) -> None:
        self.earlier_attempts: list[str] = []
        self.outcome: str | None = None
        self.seconds = 0.0
        self.file: str | None = None
        self.case = ""

    def add(self, report: pytest.TestReport) -> None:
        """Takes the report of one phase of an attempt: its set-up, call or tear-down."""
        self.file = getattr(report, "cisave_file", self.file)
        self.case = getattr(report, "cisave_case", self.case)
        shared_seconds = getattr(report, "cisave_shared_seconds", 0)
        self.seconds += max(0, report.duration - shared_seconds)

        # pytest-rerunfailures gives this outcome to a failure that it will try again.
        if str(report.outcome) == "rerun":
            self.earlier_attempts.append("failed")
            self.outcome = None
        elif report.failed:
            self.outcome = "failed"
        elif report.skipped and self.outcome != "failed":
            self.outcome = "skipped"
        elif report.when == "call" and self.outcome is None:
            self.outcome = "passed"


class Reporter:
    """Emits an event when a test starts, and one with all of its attempts when it ends."""

    def __init__(self, root: str) -> None:
        self.root = root
        self.running: dict[str, RunningTest] = collections.defaultdict(RunningTest)
        # A pass is written with the next event, since each write takes a good part of a quick test's time.
        self.unwritten: list[dict[str, Any]] = []

    def emit(self, **event: Any) -> None:
        emit(*self.unwritten, **event)
        self.unwritten.clear()

    def describe(self, node_id: str, file: str | None = None) -> dict[str, Any]:
        file_in_id, _, name = node_id.partition("::")
        return {"file": file or f"{self.root}/{file_in_id}", "name": name}

    def end(self, node_id: str) -> None:
        test = self.running.pop(node_id)
        result = self.describe(node_id, test.file)
        result["attempts"] = [*test.earlier_attempts, test.outcome]
        result["seconds"] = test.seconds
        result["case"] = test.case
        if test.outcome == "failed":
            self.emit(test=result)
        else:
            self.unwritten.append({"test": result})

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        self.emit(started=self.describe(nodeid))

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        test = self.running[report.nodeid]
        test.add(report)
        # The last phase is not always "teardown": xdist reports the test of a worker that crashed under another.
        if report.when not in ("setup", "call") and test.outcome:
            self.end(report.nodeid)

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        """Reports a file that cannot be loaded, or that skips itself, as one test."""
        if not report.passed:
            result = self.describe(report.nodeid)
            result["attempts"] = [report.outcome]
            emit(test=result)

    def pytest_sessionfinish(self) -> None:
        # A run that is interrupted may end between a test's failure and its tear-down.
        for node_id, test in list(self.running.items()):
            if test.outcome == "failed":
                self.end(node_id)
        self.emit(finished=True)


def start_tracing() -> Any:
    """Returns the plug-in that traces, or None. If it cannot start, the tests go on, and cisave finds no recording."""
    if not SELECTION["trace"]:
        return None
    is_narrowed = bool(SELECTION["skip"] or SELECTION["skip_cases"])
    try:
        return sys.modules["cisave_tracing"].Tracing(SELECTION["root"], FOLDER, is_narrowed)
    except Exception as error:
        print(f"cisave: could not trace the tests: {error!r}", file=sys.stderr)
        return None


def pytest_configure(config: pytest.Config) -> None:
    config.pluginmanager.register(Selector())
    config.pluginmanager.register(Annotator())
    if TRACING:
        config.pluginmanager.register(TRACING)

    # xdist's workers report to the main process.
    is_worker = hasattr(config, "workerinput")
    if not is_worker:
        # Before pytest 6.1, there is only rootdir.
        root = getattr(config, "rootpath", None) or getattr(config, "rootdir", "")
        config.pluginmanager.register(Reporter(str(root)))


emit(loaded=True)
TRACING = start_tracing()
