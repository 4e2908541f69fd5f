"""Leaves out test files as cisave has planned, and tells it the results. plugin.go describes both files."""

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
from time import perf_counter
from typing import Any, Generator

import pytest

# The loader sets this to the folder that holds the two files.
FOLDER: str = globals()["FOLDER"]
# With one of these, the order is the user's own choice.
ORDERING_PLUGINS = ("randomly", "random_order", "pytest_order", "pytest_ordering", "dependency")
# With one of these options, the tests that run depend on earlier runs or on git.
PARTIAL_OPTIONS = ("lf", "stepwise", "testmon", "picked")

with open(os.path.join(FOLDER, "selection.json"), encoding="utf-8") as selection_file:
    SELECTION = json.load(selection_file)

encode = json.JSONEncoder().encode
RESULTS = os.path.join(FOLDER, "results.jsonl")


def tell(**event: Any) -> None:
    """Opens the file each time, since a test may close every descriptor. If this fails, the run is only no base."""
    with contextlib.suppress(OSError):
        descriptor = open_file(RESULTS, O_WRONLY | O_APPEND)
        try:
            write(descriptor, (encode(event) + "\n").encode())
        finally:
            close(descriptor)


@functools.lru_cache(maxsize=None)
def planned_path(path: str) -> str:
    """Follows the links that lead to the repository, and none inside it: a link to a test is another test."""
    if path == os.path.dirname(path):
        return path
    folder = planned_path(os.path.dirname(path))
    joined = os.path.join(folder, os.path.basename(path))
    if (folder + os.sep).startswith(SELECTION["root"] + os.sep):
        return joined
    return os.path.realpath(joined)


def path_of(item: pytest.Item) -> str:
    return str(getattr(item, "path", None) or item.fspath)


def file_of(item: pytest.Item) -> str:
    return planned_path(path_of(item))


def coverage_threshold(config: pytest.Config) -> float | None:
    """Returns the least coverage that passes, which may be zero, or None if coverage is not being measured."""
    plugin = config.pluginmanager.get_plugin("_cov")
    if getattr(plugin, "cov_controller", None):
        return float(getattr(getattr(plugin, "options", None), "cov_fail_under", 0) or 0)
    measuring = getattr(getattr(sys.modules.get("coverage"), "Coverage", None), "current", lambda: None)()
    if measuring:
        return float(measuring.config.fail_under)
    return None


class Selector:
    """Leaves out files once the user's filters, splitters and orders have all had their say."""

    def __init__(self) -> None:
        self.collected: collections.Counter[str] = collections.Counter()

    def pytest_itemcollected(self, item: pytest.Item) -> None:
        self.collected[file_of(item)] += 1

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection_finish(self, session: pytest.Session) -> None:
        config = session.config
        threshold = coverage_threshold(config)
        tell(measures_coverage=threshold is not None, coverage_threshold=bool(threshold))
        tell(incomplete=any(getattr(config.option, name, False) for name in PARTIAL_OPTIONS))
        ranks = {file: rank for rank, file in enumerate(SELECTION["run"])}
        skipped = set(SELECTION["skip"])
        counts = collections.Counter(map(file_of, session.items))

        def runs(file: str) -> bool:
            # The environment can give a file more tests than it had when it passed.
            has_more_tests = counts[file] > SELECTION["passed_tests"].get(file, counts[file])
            is_planned = file in ranks or (SELECTION["unknown"] and file not in skipped)
            return is_planned or has_more_tests or bool(threshold)

        # An argument such as a.py::test collects only a part of a file.
        names_tests = any("::" in argument for argument in config.args)
        for file, count in counts.items():
            filtered = names_tests or count < self.collected[file]
            tell(offered={"file": file, "tests": count, "filtered": filtered, "runs": runs(file)})

        left_out = [item for item in session.items if not runs(file_of(item))]
        session.items[:] = [item for item in session.items if runs(file_of(item))]
        if left_out:
            config.hook.pytest_deselected(items=left_out)
        if SELECTION["reorder"] and not any(map(config.pluginmanager.has_plugin, ORDERING_PLUGINS)):
            session.items.sort(key=lambda item: ranks.get(file_of(item), len(ranks)))


class Annotator:
    """Notes two things on each report, which xdist carries from its workers to the main process.

    One is the test's file, which its ID does not give if the file is outside pytest's root folder.
    The other is the time spent on fixtures that other files use too. Leaving the file out would not save that.
    """

    def __init__(self) -> None:
        self.seconds = 0.0
        self.is_last_test = False

    @pytest.hookimpl(hookwrapper=True)
    def pytest_fixture_setup(self, fixturedef: pytest.FixtureDef[Any]) -> Generator[None, Any, None]:
        started = perf_counter()
        yield
        if fixturedef.scope in ("session", "package"):
            self.seconds += perf_counter() - started

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_teardown(self, nextitem: pytest.Item | None) -> None:
        self.is_last_test = nextitem is None

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_makereport(self, item: pytest.Item, call: pytest.CallInfo[None]) -> Generator[None, Any, None]:
        outcome = yield
        ends_session = call.when == "teardown" and self.is_last_test
        if outcome.excinfo is None:
            report = outcome.get_result()
            report.cisave_file = path_of(item)
            report.cisave_shared_seconds = call.duration if ends_session else self.seconds
        self.seconds = 0.0


class Progress:
    """What is known of a test that has not ended."""

    def __init__(self) -> None:
        self.earlier_attempts: list[str] = []
        self.outcome: str | None = None
        self.seconds = 0.0
        self.file: str | None = None


class Results:
    """Joins the set-up, call and tear-down of each attempt, and the attempts of each test."""

    def __init__(self, root: str) -> None:
        self.root = root
        self.running: dict[str, Progress] = collections.defaultdict(Progress)

    def describe(self, node_id: str, file: str | None = None) -> dict[str, str]:
        file_in_id, _, name = node_id.partition("::")
        return {"file": file or f"{self.root}/{file_in_id}", "name": name}

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        tell(started=self.describe(nodeid))

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        progress = self.running[report.nodeid]
        progress.file = getattr(report, "cisave_file", progress.file)
        progress.seconds += max(0, report.duration - getattr(report, "cisave_shared_seconds", 0))
        if str(report.outcome) == "rerun":
            progress.earlier_attempts.append("failed")
            progress.outcome = None
        elif report.failed:
            progress.outcome = "failed"
        elif report.skipped and progress.outcome != "failed":
            progress.outcome = "skipped"
        elif report.when == "call" and progress.outcome is None:
            progress.outcome = "passed"
        # xdist reports the test of a worker that crashed under a phase of its own.
        if report.when not in ("setup", "call") and progress.outcome:
            self.end(report.nodeid)

    def end(self, node_id: str) -> None:
        progress = self.running.pop(node_id)
        attempts = [*progress.earlier_attempts, progress.outcome]
        tell(test={**self.describe(node_id, progress.file), "attempts": attempts, "seconds": progress.seconds})

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if not report.passed:
            tell(test={**self.describe(report.nodeid), "attempts": [report.outcome]})

    def pytest_sessionfinish(self) -> None:
        for node_id, progress in list(self.running.items()):
            if progress.outcome == "failed":
                self.end(node_id)
        tell(finished=True)


def pytest_configure(config: pytest.Config) -> None:
    config.pluginmanager.register(Selector())
    config.pluginmanager.register(Annotator())
    # xdist's workers report to the main process.
    if not hasattr(config, "workerinput"):
        config.pluginmanager.register(Results(str(getattr(config, "rootpath", None) or getattr(config, "rootdir", ""))))


tell(loaded=True)
