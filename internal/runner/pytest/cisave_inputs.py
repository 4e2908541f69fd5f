"""Records what code uses besides functions: files, folders, other processes and modules by name."""

from __future__ import annotations

import functools
import importlib
import os
import sys

# Tests may replace these in their modules while they run, so they are taken beforehand.
from os import O_RDWR, O_TRUNC, O_WRONLY, fsdecode, getcwd, listdir
from os.path import isabs, join, normpath
from time import time
from types import CodeType, FrameType
from typing import Any, Callable, Sequence
from urllib.parse import unquote, urlsplit

from cisave_libraries import Libraries
from cisave_tracer import LIBRARY, PROJECT, RUNNER, STANDARD, Node, Tracer, address_of, get_frame, inner_code, module_of

PROCESS_EVENTS = ("subprocess.Popen", "os.system", "os.exec", "os.fork", "os.forkpty", "os.posix_spawn", "os.spawn")
NETWORK_EVENTS = ("socket.connect", "socket.sendto", "socket.sendmsg")
# These modules of the standard library start programs only to ask about the system.
SYSTEM_PROBES = ("platform", "ctypes.util", "uuid")
# A function of one of these names wants to know only whether a path is there, and what it is.
EXISTENCE_CHECKS = frozenset(
    "exists lexists isfile isdir islink is_file is_dir is_symlink realpath _joinrealpath resolve samefile".split()
)
# These files change how pytest loads the tests beside them, as soon as they exist.
PYTEST_MARKERS = ("conftest.py", "__init__.py")
# pytest looks for its settings in these files, before it loads any plug-in.
SETTINGS_FILES = ("pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml", "pyproject.toml", "tox.ini", "setup.cfg")
IMPORTERS_OF_ONE_NAME = ("import_string", "cached_import", "resolve_name", "_importer")
IMPORT_MODULES = ("importlib._bootstrap", "importlib._bootstrap_external", "zipimport")

# A handler takes the arguments of an event, and the frame that has caused it.
Handler = Callable[[Sequence[Any], FrameType], None]


class Spy:
    """Stands in for a built-in function. Like one, it does not become a method when it is put in a class."""

    def __init__(self, original: Any, inputs: Inputs, handler: Handler) -> None:
        functools.update_wrapper(self, original)
        self.original = original
        self.notice = functools.partial(inputs.notice, handler)

    def __call__(self, /, *arguments: Any, **keywords: Any) -> Any:
        # A path that starts from a descriptor cannot be placed, but the folder was listed or opened to get that.
        if keywords.get("dir_fd") is None:
            self.notice(arguments or [keywords.get("path")], get_frame(1))
        return self.original(*arguments, **keywords)

    def __reduce__(self) -> str:
        """Makes pickle and copy refer to it by its name, as they do for the function."""
        return str(self.original.__name__)


class Inputs:
    """Adds a node to the tracer for each input. Python's audit events show most of them."""

    def __init__(self, tracer: Tracer, own_folder: str) -> None:
        self.tracer = tracer
        self.own_folder = own_folder
        self.libraries = Libraries(tracer)
        self.is_on = True
        self.untraced: set[Node] = set()
        # These are the files that Python opened, and the folders in which pytest looked for tests.
        self.opened: set[str] = set()
        self.searched: set[str] = set()
        # This holds the scope that first wrote each file.
        self.writers: dict[str, Node] = {}
        self.on_read_of_written: Callable[[Node], None] = lambda writer: None
        # This holds the start and the end of each period in which another process may have been at work.
        self.periods: list[list[float]] = []
        self.lookups: dict[str, list[Node]] = {}
        self.input_paths: dict[str, str] = {}

        self.handlers: dict[str, Handler] = {
            "open": self.on_open,
            "exec": self.on_exec,
            "os.listdir": self.on_list,
            "os.scandir": self.on_list,
            "sqlite3.connect": self.on_native_open,
            "ctypes.dlopen": self.on_native_open,
            "pickle.find_class": self.on_unpickle,
        }
        self.handlers.update(dict.fromkeys(PROCESS_EVENTS + NETWORK_EVENTS, self.on_leaving_sight))

    def start(self) -> None:
        handlers = self.handlers

        def audit(event: str, arguments: Sequence[Any]) -> None:
            if event in handlers:
                self.notice(handlers[event], arguments, get_frame().f_back or get_frame())

        self.spy_on_multiprocessing()
        sys.addaudithook(audit)
        sys.meta_path.insert(0, self)
        observer = functools.partial(self.notice, self.on_import_by_name, [])
        self.tracer.observers[address_of(importlib.import_module.__code__)] = observer
        self.tracer.listen(importlib.import_module.__code__)
        self.spy_on_probes()

    def stop(self) -> None:
        self.is_on = False
        self.handlers.clear()

    def notice(self, handler: Handler, arguments: Sequence[Any], frame: FrameType) -> None:
        """Calls a handler. If that fails, the user's code goes on, and what it was doing gives no evidence."""
        if not self.is_on:
            return
        try:
            handler(arguments, frame)
        except Exception:
            self.untraced.add(self.tracer.scope)

    def asker(self, frame: FrameType | None) -> int:
        """Returns the owner of the nearest code that is not the standard library's."""
        while frame is not None:
            owner = self.tracer.owner(frame.f_code.co_filename)
            if owner != STANDARD:
                return owner
            frame = frame.f_back
        return LIBRARY

    def use(self, node: Node, frame: FrameType) -> None:
        self.tracer.use(node, frame)
        if not self.is_for_session():
            self.libraries.note_callers(node, frame)

    def is_for_session(self) -> bool:
        """Every test depends on what the session uses, so no library need be watched for that."""
        return self.tracer.scope is self.tracer.session and not self.tracer.loads

    def on_open(self, arguments: Sequence[Any], frame: FrameType) -> None:
        absolute = absolute_path(arguments[0])
        if not absolute or "__pycache__" in absolute or absolute.startswith(self.own_folder):
            return
        flags = arguments[2]
        self.note_handover(absolute, flags, frame)
        path = self.input_path(absolute)
        if not path:
            return
        self.opened.add(path)
        if flags & O_WRONLY:
            return
        is_runners_own = path.endswith((".py", *SETTINGS_FILES)) and self.asker(frame) == RUNNER
        is_source = path.endswith(".py") and is_importing(frame)
        if not is_runners_own and not is_source and ".pytest_cache" not in path:
            self.use(self.tracer.node("content", path), frame)

    def note_handover(self, path: str, flags: int, frame: FrameType) -> None:
        """Notices a test that reads what an earlier one has written."""
        scope = self.tracer.scope
        if not flags & (O_WRONLY | O_TRUNC) and self.writers.get(path, scope) is not scope:
            self.on_read_of_written(self.writers[path])
        is_written_by_test = flags & (O_WRONLY | O_RDWR) and scope.key[0] == "case"
        if is_written_by_test and not path.startswith("/dev/") and self.asker(frame) != RUNNER:
            self.writers[path] = scope

    def input_path(self, absolute: str) -> str:
        """Returns a path from the repository's root, or "" for one that is outside it or installed."""
        path = self.input_paths.get(absolute)
        if path is None:
            is_input = absolute and "site-packages" not in absolute and "__pycache__" not in absolute
            path = self.tracer.project_path(absolute) if is_input else ""
            self.input_paths[absolute] = path
        return path

    def on_native_open(self, arguments: Sequence[Any], frame: FrameType) -> None:
        name = arguments[0]
        # SQLite takes a URI too. Python 3.10 has turned that into bytes.
        if isinstance(name, (str, bytes)) and fsdecode(name).startswith("file:"):
            name = unquote(urlsplit(fsdecode(name)).path)
        path = self.input_path(absolute_path(name))
        if path:
            self.opened.add(path)
            self.use(self.tracer.node("content", path), frame)

    def on_unpickle(self, arguments: Sequence[Any], frame: FrameType) -> None:
        for name in arguments[1].split("."):
            self.tracer.use(self.tracer.node("name", "", name), frame)

    def on_list(self, arguments: Sequence[Any], frame: FrameType) -> None:
        path = self.input_path(absolute_path("." if arguments[0] is None else arguments[0]))
        if not path or is_importing(frame) or module_of(frame).startswith(("importlib.metadata", "importlib_metadata")):
            return
        if self.asker(frame) == RUNNER:
            self.searched.add(path)
            return
        self.use(self.tracer.node("listing", path), frame)
        # The entries that scandir returns can tell a file's size and mode, and raise no audit event when they do.
        if self.tracer.owner(frame.f_code.co_filename) == PROJECT and {"scandir", "stat"} <= names_in(frame.f_code):
            for name in listdir(join(self.tracer.root, path)):
                self.use(self.tracer.node("content", name if path == "." else f"{path}/{name}"), frame)

    def spy_on_probes(self) -> None:
        """Wraps the functions that look at a path without opening it, since they raise no audit event."""
        abilities = (os.supports_dir_fd, os.supports_fd, os.supports_follow_symlinks, os.supports_effective_ids)
        for name in ("stat", "lstat", "access"):
            original = getattr(os, name)
            spy = Spy(original, self, self.on_probe)
            spy.__module__ = "os"
            setattr(os, name, spy)
            for supporters in abilities:
                if original in supporters:
                    supporters.add(spy)
        # In Python 3.10, pathlib has its own reference.
        accessor = getattr(sys.modules.get("pathlib"), "_NormalAccessor", None)
        if accessor:
            accessor.stat = os.stat

    def on_probe(self, arguments: Sequence[Any], frame: FrameType) -> None:
        path = self.input_path(absolute_path(arguments[0]))
        if not path:
            return
        if self.asker(frame) != RUNNER:
            self.use(self.tracer.node("existence" if checks_existence(frame) else "content", path), frame)
        elif path.endswith(PYTEST_MARKERS):
            self.tracer.session.add(self.tracer.node("existence", path))

    def spy_on_multiprocessing(self) -> None:
        """Wraps the function through which multiprocessing starts an interpreter, which raises no audit event."""
        if os.name == "posix":
            starter: Any = importlib.import_module("_posixsubprocess")
            starter.fork_exec = Spy(starter.fork_exec, self, self.on_leaving_sight)

    def on_leaving_sight(self, _arguments: Sequence[Any], frame: FrameType) -> None:
        caller: FrameType | None = frame
        while caller is not None and self.tracer.owner(caller.f_code.co_filename) == STANDARD:
            if module_of(caller) in SYSTEM_PROBES:
                return
            caller = caller.f_back
        if self.asker(caller) == RUNNER:
            return
        self.use(self.tracer.node("outside"), frame)
        if not self.periods or self.periods[-1][1]:
            self.periods.append([time(), 0.0])

    def end_period(self) -> None:
        if self.periods and not self.periods[-1][1]:
            self.periods[-1][1] = time()

    def on_exec(self, arguments: Sequence[Any], frame: FrameType) -> None:
        code = arguments[0]
        # pytest evaluates its filters anew for each test.
        if type(code) is not CodeType or code.co_filename == "<pytest match expression>":
            return
        tracer = self.tracer
        filename = absolute_path(code.co_filename) if not code.co_filename.startswith("<") else ""
        path = self.input_path(filename)
        if path.endswith(".py") and code.co_name == "<module>":
            tracer.watch_body(code, path)
            self.note_computed_import(path, frame)
        elif path:
            # This is a template or the like, which was compiled and may be kept.
            tracer.watch_function(code, tracer.node("content", path))
        # No parser will see code that is made from a text, so the names in it are noted here.
        is_from_text = module_of(frame) == "doctest" or tracer.owner(frame.f_code.co_filename) in (PROJECT, LIBRARY)
        if is_from_text and not path.endswith(".py"):
            for name in names_in(code):
                tracer.use(tracer.node("name", "", name), frame)

    def note_computed_import(self, path: str, frame: FrameType | None) -> None:
        """Notes a module that is loaded through __import__ or from a file. Its user may read any name in it."""
        while frame is not None and self.tracer.owner(frame.f_code.co_filename) in (STANDARD, RUNNER):
            frame = frame.f_back
        if frame is not None and {"__import__", "exec_module", "exec", "run_path"} & set(frame.f_code.co_names):
            self.tracer.use(self.tracer.node("name", path, "*"), frame)

    def on_import_by_name(self, _arguments: Sequence[Any], frame: FrameType) -> None:
        name = frame.f_locals.get("name")
        package = frame.f_locals.get("package")
        caller = frame.f_back
        if not isinstance(name, str) or caller is None or self.asker(caller) == RUNNER:
            return
        # Such a function takes one name from the module, and that stands in a text.
        if caller.f_code.co_name in IMPORTERS_OF_ONE_NAME:
            return
        if name.startswith(".") and isinstance(package, str):
            name = package.rsplit(".", len(name) - len(name.lstrip(".")) - 1)[0] + "." + name.lstrip(".")
        if not self.may_be_own(name):
            return
        module = self.tracer.node("module", "", name)
        self.use(module, caller)
        if self.tracer.owner(caller.f_code.co_filename) == LIBRARY and not self.is_for_session():
            self.libraries.note_package(module_of(caller), module)

    def may_be_own(self, name: str) -> bool:
        """Reports whether a module is the project's or, if its package is not loaded yet, may be."""
        package = name.partition(".")[0]
        file = getattr(sys.modules.get(package), "__dict__", {}).get("__file__")
        return not isinstance(file, str) or self.tracer.owner(file) == PROJECT

    def find_spec(self, name: str, path: Sequence[str] | None = None, target: object = None) -> None:
        """Is called for each module that is not loaded yet. It notes where in the project the module is looked for."""
        self.notice(self.on_lookup, [name, sys.path if path is None else path], get_frame(1))

    def on_lookup(self, arguments: Sequence[Any], frame: FrameType) -> None:
        name, entries = arguments
        for entry in entries:
            folder = self.input_path(absolute_path(entry or "."))
            if folder:
                lookup = self.tracer.node("lookup", folder, name.rpartition(".")[2])
                self.lookups.setdefault(name, []).append(lookup)
                self.tracer.use(lookup, frame)


def absolute_path(path: object) -> str:
    """Returns "" for what is no path, such as a file descriptor."""
    if not isinstance(path, (str, bytes, os.PathLike)):
        return ""
    try:
        text = fsdecode(path)
        return normalized(text) or normpath(join(getcwd(), text))
    except (OSError, TypeError, ValueError):
        return ""


@functools.lru_cache(maxsize=4096)
def normalized(path: str) -> str:
    """Returns "" for a relative path, whose meaning may change."""
    return normpath(path) if isabs(path) else ""


def is_importing(frame: FrameType) -> bool:
    """Reports whether the import system is at its own work. Other code may use its loaders to read data."""
    return module_of(frame) in IMPORT_MODULES and module_of(frame.f_back) in IMPORT_MODULES


def checks_existence(frame: FrameType) -> bool:
    caller = frame.f_back
    is_through_pathlib = frame.f_code.co_name in ("stat", "lstat")
    if is_through_pathlib and caller is not None:
        return checks_existence(caller)
    return frame.f_code.co_name in EXISTENCE_CHECKS


def names_in(code: CodeType) -> set[str]:
    names = set(code.co_names)
    for inner in inner_code(code):
        names |= names_in(inner)
    return names
