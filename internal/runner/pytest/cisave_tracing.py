"""Tells the tracer which test, fixture or file pytest is working on, and writes the recording at the end."""

from __future__ import annotations

import contextlib
import gc
import json
import os
import sys
from time import perf_counter, process_time
from types import FunctionType
from typing import Any, Generator, Iterator

import pytest
from cisave_classes import Classes
from cisave_inputs import SETTINGS_FILES, Inputs, absolute_path, names_in
from cisave_shared import NOT_STATE, ModuleState, ObjectState, SharedState
from cisave_tracer import LIBRARY, PROJECT, Node, Tracer
from cisave_variables import Variables

# These talk to servers from native code, which raises no audit event.
NATIVE_CLIENTS = ("psycopg2", "psycopg", "MySQLdb", "pyodbc", "oracledb", "grpc", "pycurl", "zmq", "confluent_kafka")
# This attribute of a fixture's definition holds its value.
FIXTURE_VALUE = "cached_result"

Hook = Generator[None, Any, None]


class Tracing:
    """Is the pytest plug-in. The tracer starts as soon as this is made, which is before conftest.py is loaded."""

    def __init__(self, root: str, folder: str, is_narrowed: bool) -> None:
        self.folder = folder
        self.process_id = os.getpid()
        self.tracer = Tracer(root, is_narrowed)
        self.inputs = Inputs(self.tracer, folder)
        self.inputs.on_read_of_written = lambda writer: self.follow([writer])
        self.shared = SharedState()
        self.module_state = ModuleState(self.tracer)
        self.classes = Classes(self.tracer)
        self.object_state = ObjectState(self.classes)

        # These hold what is known of each case, and the time of the start-up and of each file's collection.
        self.cases: dict[Node, dict[str, Any]] = {}
        self.seconds: dict[Node, float] = {}
        self.fixtures: dict[pytest.FixtureDef[Any], Node] = {}
        self.scopes_before_teardown: dict[pytest.FixtureDef[Any], Node] = {}
        self.names_by_function: dict[FunctionType, set[str]] = {}
        self.problem = "only the loading of modules was traced" if self.tracer.sees_only_loads else ""
        self.may_split = False

        # pluggy calls every hook from this module.
        self.tracer.add_namespace(vars(sys.modules.get("pluggy._callers", pytest)), is_own=False)
        self.tracer.start()
        self.inputs.start()
        Variables(self.inputs).start()
        self.preloaded = {path for path in self.loaded_files().values() if not os.path.isabs(path)}
        # pytest may itself use the project, as it does Pygments.
        if self.preloaded:
            self.tracer.watch_loaded_functions(gc.get_objects())

    def loaded_files(self) -> dict[str, str]:
        """Returns the file of each module that is not installed. That is absolute if it is outside the repository."""
        files = {}
        for name, module in list(sys.modules.items()):
            # Reading an attribute in the usual way would load a module that is lazy.
            with contextlib.suppress(AttributeError, TypeError):
                file = object.__getattribute__(module, "__dict__").get("__file__")
                owner = self.tracer.owner(file) if isinstance(file, str) and name != "__main__" else None
                if owner == PROJECT:
                    files[name] = self.tracer.project_path(absolute_path(file))
                elif owner == LIBRARY and "-packages" not in file and not file.startswith(self.folder):
                    files[name] = absolute_path(file)
        return files

    @contextlib.contextmanager
    def within(self, scope: Node) -> Iterator[None]:
        outer = self.tracer.switch(scope)
        try:
            yield
        finally:
            self.tracer.switch(outer)
            self.inputs.end_period()
            if self.tracer.was_displaced():
                self.problem = "a profiler took the place of cisave's tracer"

    def path_of(self, node: pytest.Item | pytest.Collector) -> str:
        path = str(getattr(node, "path", None) or node.fspath)
        return self.tracer.project_path(path) or path

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection(self) -> None:
        # Python cannot tell when its process began, but it waits for little until now.
        self.seconds[self.tracer.session] = process_time()

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_make_collect_report(self, collector: pytest.Collector) -> Hook:
        if not isinstance(collector, (pytest.File, pytest.Class)) or isinstance(collector, pytest.Package):
            yield
            return
        path = self.path_of(collector)
        collection = self.tracer.node("collection", path)
        # A doctest, or a test in another format, is all in the file's text.
        is_python = isinstance(collector, (pytest.Module, pytest.Class)) and "Doctest" not in type(collector).__name__
        if not is_python:
            collection.add(self.tracer.node("content", path))

        started = perf_counter()
        with self.within(collection):
            outcome = yield
        self.seconds[collection] = self.seconds.get(collection, 0) + perf_counter() - started
        # A file that skips itself may have any tests on another day.
        if outcome.excinfo is not None or not outcome.get_result().passed:
            self.cases[self.tracer.node("case", path)] = {"passed": False}

    def offer(self, item: pytest.Item, name: str) -> None:
        """Takes a case that the command would run. It has no evidence until it is seen to pass."""
        path = self.path_of(item)
        case = self.tracer.node("case", path, name)
        item.cisave_node = case  # type: ignore[attr-defined]
        self.cases[case] = {"passed": False}
        case.add(self.tracer.node("collection", path))
        # The first part of the name is that of the class or the function in the file.
        case.add(self.tracer.node("name", path, name.partition("::")[0].partition("[")[0]))

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Hook:
        case = getattr(item, "cisave_node", self.tracer.session)
        self.object_state.begin()
        with self.within(case):
            yield
        case.pack()

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Hook:
        self.follow(self.shared.begin(self.shared_places(item)))
        yield
        for owner, name in self.shared.end(self.tracer.scope):
            if name == FIXTURE_VALUE:
                code = owner.func.__code__
                self.tracer.node("mutated", self.tracer.project_path(code.co_filename), code.co_name)
            else:
                self.tracer.node("mutated", self.path_of(item), name)

        # This has the fixtures that were asked for while the test ran, too.
        used = getattr(getattr(item, "_request", None), "_fixture_defs", {})
        for name, definition in used.items():
            self.tracer.scope.add(self.tracer.node("name", "", f"fixture {name}"))
            if definition in self.fixtures:
                self.tracer.scope.add(self.fixtures[definition])

    def follow(self, writers: list[Node]) -> None:
        facts = self.cases.get(self.tracer.scope, {})
        facts.setdefault("after", []).extend(writer.index for writer in writers)

    def shared_places(self, item: pytest.Item) -> Iterator[tuple[Any, str]]:
        """Yields the variables that a test names and that outlive it, each as its owner and its name."""
        function = getattr(item, "function", None)
        if type(function) is not FunctionType:
            return
        while type(vars(function).get("__wrapped__")) is FunctionType:
            function = vars(function)["__wrapped__"]
        if function not in self.names_by_function:
            self.names_by_function[function] = names_in(function.__code__)

        for owner in (getattr(item, "module", None), getattr(item, "cls", None)):
            variables = vars(owner) if owner else {}
            for name in self.names_by_function[function]:
                # A class may gain a variable in the test.
                is_new = name not in variables and isinstance(owner, type)
                if is_new or (name in variables and not issubclass(type(variables[name]), NOT_STATE)):
                    yield owner, name

        used = getattr(getattr(item, "_request", None), "_fixture_defs", {})
        for name in function.__code__.co_varnames[: function.__code__.co_argcount]:
            definition = used.get(name)
            if definition in self.fixtures and definition.baseid is not None and self.is_own(definition):
                yield definition, FIXTURE_VALUE

    def is_own(self, definition: pytest.FixtureDef[Any]) -> bool:
        code = getattr(definition.func, "__code__", None)
        return code is not None and self.tracer.owner(code.co_filename) == PROJECT

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_fixture_setup(self, fixturedef: pytest.FixtureDef[Any], request: pytest.FixtureRequest) -> Hook:
        if fixturedef.scope == "function":
            yield
            return
        fixture = self.tracer.node("fixture", fixturedef.baseid, fixturedef.argname)
        self.fixtures[fixturedef] = fixture
        self.tracer.scope.add(fixture)
        with self.within(fixture):
            yield
        # It may have asked for another by name, which was set up already.
        if "request" in fixturedef.argnames and self.is_own(fixturedef):
            for other in getattr(request, "_fixture_defs", {}).values():
                fixture.add(self.fixtures.get(other, fixture))

        def begin_teardown() -> None:
            self.scopes_before_teardown[fixturedef] = self.tracer.switch(fixture)

        # The finalizer that was added last is called first.
        fixturedef.addfinalizer(begin_teardown)

    def pytest_fixture_post_finalizer(self, fixturedef: pytest.FixtureDef[Any]) -> None:
        if fixturedef in self.scopes_before_teardown:
            self.tracer.switch(self.scopes_before_teardown.pop(fixturedef))

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        facts = self.cases.get(self.tracer.scope)
        if facts is None:
            return
        facts["seconds"] = facts.get("seconds", 0) + report.duration
        # A test that ran and failed as it is marked to has done what is expected of it.
        as_expected = report.passed or (report.when == "call" and report.skipped and hasattr(report, "wasxfail"))
        facts["doubtful"] = facts.get("doubtful", False) or not as_expected
        facts["called"] = facts.get("called", False) or report.when == "call"
        facts["passed"] = facts["called"] and not facts["doubtful"]

    def pytest_configure(self, config: pytest.Config) -> None:
        # This is called after the clean-up of pytest's own plug-ins, one of which collects the garbage.
        config.add_cleanup(lambda: self.finish(config))

    def finish(self, config: pytest.Config) -> None:
        self.inputs.stop()
        self.inputs.end_period()
        self.tracer.stop()
        if os.getpid() != self.process_id:
            return
        try:
            self.add_settings(config)
            self.add_modules()
            self.classes.finish()
            self.module_state.finish()
            self.object_state.finish()
            self.write(config)
        except Exception as error:
            # The tests' verdict must stand. cisave finds that the recording is missing.
            print(f"cisave: could not write the trace: {error!r}", file=sys.stderr)

    def add_settings(self, config: pytest.Config) -> None:
        tracer = self.tracer
        starts = [str(config.invocation_params.dir), *(argument.partition("::")[0] for argument in config.args)]
        folders = {tracer.project_path(os.path.join(starts[0], start)) for start in starts}
        paths = {tracer.project_path(str(getattr(config, "inipath", None) or os.sep))}
        for folder in folders - {""}:
            while folder not in ("", "."):
                paths.update(f"{folder}/{name}" for name in SETTINGS_FILES)
                folder = folder.rpartition("/")[0]
        paths.update(SETTINGS_FILES)
        for path in paths - {""}:
            tracer.session.add(tracer.node("settings", path))

    def add_modules(self) -> None:
        tracer = self.tracer
        session = tracer.session
        files = self.loaded_files()
        for name, path in files.items():
            # Nothing is known of what ran while such a module was loaded.
            if path in self.preloaded or ("load", path, "") not in tracer.nodes:
                session.add(tracer.node("content", path))
            if path in self.preloaded and path.endswith(".py"):
                session.add(tracer.node("load", path))

            # Code that imports a module by a computed name may read anything in it.
            if ("module", "", name) in tracer.nodes:
                tracer.node("module", "", name).add(tracer.node("name", path, "*"))

        # Python forgets a module that has failed to load, and the importer may have caught the error.
        for path in {path for kind, path, _ in tracer.nodes if kind == "load"} - set(files.values()):
            tracer.node("mutated", path)

        # A module is looked for only once if it is found. A new file could hide it from all of its users.
        for name, lookups in self.inputs.lookups.items():
            for lookup in lookups:
                if name in sys.modules and not is_found_by(lookup, files.get(name, "")):
                    session.add(lookup)

    def write(self, config: pytest.Config) -> None:
        if any(scope not in self.cases for scope in self.inputs.untraced):
            self.problem = "the tracer failed outside a test"
        nodes = []
        for node in list(self.tracer.nodes.values()):
            facts = self.cases.get(node, {})
            described = node.describe()
            described["passed"] = facts.get("passed", False) and node not in self.inputs.untraced
            described["after"] = facts.get("after", [])
            described["seconds"] = facts.get("seconds", self.seconds.get(node, 0))
            nodes.append(described)
        recording = {
            "installation": sys.prefix,
            "problem": self.problem,
            "nodes": nodes,
            "opened": list(self.inputs.opened),
            "searched": list(self.inputs.searched),
            "collects_any_file": collects_any_file(config),
            "may_split": self.may_split,
            "periods": self.inputs.periods,
            "native_client": next((name for name in NATIVE_CLIENTS if name in sys.modules), ""),
        }
        with open(os.path.join(self.folder, f"recording-{self.process_id}.json"), "w", encoding="utf-8") as file:
            file.write(json.dumps(recording))


def is_found_by(lookup: Node, file: str) -> bool:
    _, folder, name = lookup.key
    stem = name if folder == "." else f"{folder}/{name}"
    return file in (f"{stem}.py", f"{stem}/__init__.py")


def collects_any_file(config: pytest.Config) -> bool:
    """Reports whether pytest may find tests in a file that is not Python's, other than doctests in test*.txt."""
    collectors = config.pluginmanager.hook.pytest_collect_file.get_hookimpls()
    has_own = any(not collector.function.__module__.startswith("_pytest") for collector in collectors)
    return has_own or bool(getattr(config.option, "doctestglob", None))
