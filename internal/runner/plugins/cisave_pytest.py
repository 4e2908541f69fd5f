"""Leaves out and orders test files as cisave has planned, and tells it the results."""

import functools
import json
import os

import pytest

HERE = os.path.dirname(os.path.abspath(__file__))
# With one of these, the order is the user's own choice.
ORDERING_PLUGINS = ("randomly", "random_order", "pytest_order", "pytest_ordering", "dependency")


def tell(**event):
    with open(os.path.join(HERE, "results.jsonl"), "a", encoding="utf-8") as results:
        results.write(json.dumps(event) + "\n")


# A wrapper, so that the user's filters and splitters have had their say.
@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_collection_modifyitems(config, items):
    yield
    with open(os.path.join(HERE, "selection.json"), encoding="utf-8") as file:
        selection = json.load(file)
    ranks = {path: rank for rank, path in enumerate(selection["run"])}
    skipped = set(selection["skip"])
    real_path = functools.lru_cache(maxsize=None)(os.path.realpath)

    def path_of(item):
        return real_path(str(getattr(item, "path", None) or item.fspath))

    kept, left_out = [], []
    for item in items:
        path = path_of(item)
        runs = path in ranks or (selection["unknown"] and path not in skipped)
        (kept if runs else left_out).append(item)
    if selection["reorder"] and not any(map(config.pluginmanager.has_plugin, ORDERING_PLUGINS)):
        kept.sort(key=lambda item: ranks.get(path_of(item), len(ranks)))
    items[:] = kept
    if left_out:
        config.hook.pytest_deselected(items=left_out)
        tell(left_out=len(left_out))


class Results:
    """Joins the set-up, call and tear-down of each attempt."""

    def __init__(self, root):
        self.root = root
        self.attempts = {}

    def tell(self, node, outcome, seconds):
        file, _, name = node.partition("::")
        tell(file=os.path.join(self.root, file), name=name, outcome=outcome, seconds=seconds)

    def pytest_runtest_logreport(self, report):
        if report.when == "teardown" and report.passed and report.nodeid not in self.attempts:
            return
        outcome, seconds = self.attempts.pop(report.nodeid, ("passed", 0))
        if report.failed or report.outcome == "rerun":
            outcome = "failed"
        elif report.skipped and outcome == "passed":
            outcome = "skipped"
        seconds += report.duration
        if report.when == "teardown" or report.outcome == "rerun":
            self.tell(report.nodeid, outcome, seconds)
        else:
            self.attempts[report.nodeid] = (outcome, seconds)

    def pytest_collectreport(self, report):
        if report.failed:
            self.tell(report.nodeid, "failed", 0)


def pytest_configure(config):
    if any(getattr(config.option, name, False) for name in ("lf", "stepwise", "testmon", "picked", "collectonly")):
        tell(incomplete=True)
    # xdist's workers report to the main process.
    if not hasattr(config, "workerinput"):
        root = getattr(config, "rootpath", None) or config.rootdir
        config.pluginmanager.register(Results(str(root)))
