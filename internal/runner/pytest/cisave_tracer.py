"""Records which of the project's functions are entered, and by whom. Start reading at Tracer.

The result is a graph in the form that the Go package internal/evidence/trace reads as a Recording.
"""

from __future__ import annotations

import sys
import sysconfig
import threading
from array import array
from binascii import b2a_base64
from opcode import opmap

# Tests may replace these in their modules while they run, so they are taken beforehand.
from os import readlink, sep
from os.path import join, normpath, split
from threading import get_ident
from types import CodeType, FrameType, FunctionType
from typing import Any, Callable

# These say whose code a file holds.
PROJECT, STANDARD, RUNNER, LIBRARY = range(4)
RUNNER_PACKAGES = "_pytest pytest pluggy xdist execnet coverage pytest_cov pytest_rerunfailures.py".split()
# A function is watched for this many calls, and then left alone until the scope changes. Turning it off and on again
# costs about as much as these calls, and they show more of its callers.
WATCHED_CALLS = 5
# A parameter of such a name is given a class.
CLASS_NAMES = ("cls", "klass", "mcs", "mcls")
STORES = frozenset((opmap["STORE_ATTR"], opmap["STORE_SUBSCR"]))
MUTATORS = frozenset("setattr append appendleft add extend insert update setdefault set put register".split())
# A function's code has this flag. A module's and a class's has not.
CO_OPTIMIZED = 1
# sys.monitoring reserves no other IDs for tools.
FREE_TOOL_IDS = (4, 3)

# Unlike id(), this raises no audit event. Unlike hash(), it does not read the whole of the code.
address_of: Callable[[object], int] = object.__hash__
get_frame = sys._getframe


class Node:
    """Is something that can be used, such as a function or a file, or a scope that uses things, such as a test."""

    __slots__ = ("index", "key", "uses", "callers", "calls", "packed")

    def __init__(self, index: int, key: tuple[str, str, str]) -> None:
        self.index = index
        # This holds the kind, the path and the name.
        self.key = key
        # These are sets of indexes. Unlike a set, a dict of numbers gives the garbage collector no work.
        self.uses: dict[int, None] = {}
        self.callers: dict[int, None] = {}
        self.calls = 0
        self.packed = b""

    def add(self, used: Node) -> None:
        self.uses[used.index] = None

    def pack(self) -> None:
        """Frees the set of uses, which would take too much memory in a large suite."""
        self.packed += array("I", self.uses).tobytes()
        self.uses = {}

    def describe(self) -> dict[str, Any]:
        self.pack()
        kind, path, name = self.key
        uses = b2a_base64(self.packed, newline=False).decode()
        return {"kind": kind, "path": path, "name": name, "uses": uses, "callers": list(self.callers)}


class Load:
    """Is the body of a module, or of a class in it, while it runs."""

    def __init__(self, frame: FrameType, path: str) -> None:
        self.frame = frame
        self.path = path
        # Finding a frame's line is slow, so the statement is kept until the instruction changes.
        self.instruction = -1
        self.statement: Node | None = None


class Tracer:
    """Adds each function that is entered to the current scope, or to the statement that is being run on import."""

    def __init__(self, root: str, is_narrowed: bool) -> None:
        self.root = root + sep
        self.resolved: dict[str, str] = {}
        self.standard_folder = sysconfig.get_path("stdlib") + sep
        self.owners: dict[str, int] = {}
        self.nodes: dict[tuple[str, str, str], Node] = {}
        self.nodes_lock = threading.RLock()
        self.session = self.node("session")
        self.scope = self.session
        self.loads: list[Load] = []
        self.main_thread = get_ident()

        # These are by an object's address. The object is kept, so that no other takes its address.
        self.functions: dict[int, Node] = {}
        self.bodies: dict[int, str] = {}
        # This holds the code whose first argument is a new object or a class. on_receiver is told of each call.
        self.receiving: set[int] = set()
        self.on_receiver: Callable[[Node, CodeType, FrameType], bool] = lambda function, code, frame: False
        # This holds the methods that may store something in their object. on_object is told of the watched calls.
        self.storing: set[int] = set()
        self.on_object: Callable[[Node, FrameType], None] = lambda method, frame: None
        self.on_loaded: Callable[[str, dict[str, Any]], None] = lambda path, namespace: None
        self.module_paths: dict[str, str] = {}
        self.observers: dict[int, Callable[[FrameType], None]] = {}
        # This is True for the globals of the project's modules, and False for those below which no caller matters.
        self.namespaces: dict[int, bool] = {}
        self.kept: list[object] = []
        # Code rests once it has been seen often enough in a scope. Only a profiler needs the set of other code.
        self.resting: list[CodeType] = []
        self.awake: set[int] = set()
        self.monitoring: Any = getattr(sys, "monitoring", None)
        self.tool = -1
        self.profiler: Any = None
        # A profiler would cost a narrowed run its saving. The loads are enough to notice state that tests leave behind.
        self.sees_only_loads = is_narrowed and self.monitoring is None

    def node(self, kind: str, path: str = "", name: str = "") -> Node:
        key = (kind, path, name)
        node = self.nodes.get(key)
        if node is None:
            with self.nodes_lock:
                node = self.nodes.setdefault(key, Node(len(self.nodes), key))
        return node

    def owner(self, filename: str) -> int:
        owner = self.owners.get(filename)
        if owner is None:
            owner = self.find_owner(filename)
            self.owners[filename] = owner
        return owner

    def find_owner(self, filename: str) -> int:
        if filename.startswith("<"):
            return STANDARD
        _, is_installed, installed_path = filename.replace("dist-packages", "site-packages").rpartition("site-packages")
        if is_installed:
            parts = installed_path.split(sep)
            # These are pytest's old classes of paths, through which tests read files.
            if "_py" in parts or "legacypath.py" in parts:
                return STANDARD
            return RUNNER if len(parts) > 1 and parts[1] in RUNNER_PACKAGES else LIBRARY
        if filename.startswith(self.standard_folder):
            return STANDARD
        return PROJECT if self.project_path(filename) else LIBRARY

    def project_path(self, path: str) -> str:
        """Returns a path from the repository's root, or "" for one outside the repository."""
        resolved = self.resolve(normpath(path)) + sep
        if not resolved.startswith(self.root):
            return ""
        return resolved[len(self.root) : -1].replace(sep, "/") or "."

    def resolve(self, path: str) -> str:
        """Follows the links that lead to the repository, and none in it. Unlike realpath, it calls nothing watched."""
        if path not in self.resolved:
            # This ends a loop of links.
            self.resolved[path] = path
            self.resolved[path] = self.follow_links(path)
        return self.resolved[path]

    def follow_links(self, path: str) -> str:
        folder, name = split(path)
        if not name or path.startswith(self.root):
            return path
        folder = self.resolve(folder)
        joined = join(folder, name)
        if (folder + sep).startswith(self.root):
            return joined
        try:
            return self.resolve(normpath(join(folder, readlink(joined))))
        except (OSError, ValueError):
            return joined

    def start(self) -> None:
        if self.monitoring is None:
            self.profiler = self.new_profiler()
            if not self.sees_only_loads:
                threading.setprofile(self.profiler)
                sys.setprofile(self.profiler)
            return

        monitoring = self.monitoring
        self.tool = next(tool for tool in FREE_TOOL_IDS if monitoring.get_tool(tool) is None)
        monitoring.use_tool_id(self.tool, "cisave")
        monitoring.register_callback(self.tool, monitoring.events.PY_START, self.on_start)
        monitoring.register_callback(self.tool, monitoring.events.PY_RESUME, self.on_start)
        monitoring.register_callback(self.tool, monitoring.events.PY_RETURN, self.on_end)
        monitoring.register_callback(self.tool, monitoring.events.PY_UNWIND, self.on_end)
        monitoring.set_events(self.tool, monitoring.events.PY_UNWIND)

    def was_displaced(self) -> bool:
        """Reports whether a profiler has taken the tracer's place, so that entries were lost."""
        if self.monitoring is not None:
            return bool(self.monitoring.get_tool(self.tool) != "cisave")
        return sys.getprofile() is not self.profiler

    def listen(self, code: CodeType, to_end: bool = False) -> None:
        """Asks for the events of one piece of code. All other code, such as pytest's, runs at its full speed."""
        self.kept.append(code)
        self.turn_on(code, to_end)

    def turn_on(self, code: CodeType, to_end: bool = False) -> None:
        if self.monitoring is None:
            self.awake.add(address_of(code))
            return
        events = self.monitoring.events
        # A generator may be resumed in a later test than the one that has started it.
        wanted = events.PY_START | (events.PY_RETURN if to_end else events.PY_RESUME)
        self.monitoring.set_local_events(self.tool, code, wanted)

    def add_module(self, namespace: dict[str, Any], path: str) -> None:
        self.module_paths[str(namespace.get("__name__"))] = path
        self.add_namespace(namespace, is_own=True)

    def add_namespace(self, namespace: dict[str, Any], is_own: bool) -> None:
        if address_of(namespace) not in self.namespaces:
            self.namespaces[address_of(namespace)] = is_own
            self.kept.append(namespace)

    def watch_body(self, code: CodeType, path: str) -> None:
        """Watches the code of a module or a class, and all that it defines."""
        if self.sees_only_loads and sys.getprofile() is None:
            sys.setprofile(self.profiler)
        self.bodies[address_of(code)] = path
        self.listen(code, to_end=True)
        for inner in inner_code(code):
            # A generic class or function is made inside a hidden function.
            if inner.co_flags & CO_OPTIMIZED and not inner.co_name.startswith("<generic parameters"):
                self.watch_function(inner, self.function_node(inner, path))
            else:
                self.watch_body(inner, path)

    def function_node(self, code: CodeType, path: str) -> Node:
        kind = "lambda" if code.co_name.startswith("<") else "function"
        return self.node(kind, path, str(code.co_firstlineno))

    def watch_function(self, code: CodeType, node: Node) -> None:
        """Makes a call of some code, or of a function inside it, a use of the node."""
        self.functions[address_of(code)] = node
        takes_receiver = code.co_argcount > 0 and (code.co_name == "__init__" or code.co_varnames[0] in CLASS_NAMES)
        if takes_receiver and node.key[0] == "function":
            self.receiving.add(address_of(code))
        elif node.key[0] == "function" and code.co_varnames[:1] == ("self",) and may_store(code):
            self.storing.add(address_of(code))
        self.listen(code)
        for inner in inner_code(code):
            self.watch_function(inner, node)

    def watch_loaded_functions(self, objects: list[object]) -> None:
        """Watches the project's functions that were loaded before the tracer started."""
        for function in objects:
            if type(function) is FunctionType and self.owner(function.__code__.co_filename) == PROJECT:
                code = function.__code__
                path = self.project_path(code.co_filename)
                self.add_module(function.__globals__, path)
                self.watch_function(code, self.function_node(code, path))

    def switch(self, scope: Node) -> Node:
        """Makes a scope the current one, and returns the one before."""
        previous = self.scope
        self.scope = scope
        self.wake()
        return previous

    def wake(self) -> None:
        while self.resting:
            code = self.resting.pop()
            # An event that was disabled comes back only if it is turned off first.
            if self.monitoring is not None:
                self.monitoring.set_local_events(self.tool, code, 0)
            self.turn_on(code)

    def use(self, node: Node, frame: FrameType | None) -> None:
        """Notes that a node is being used, and which of the project's functions led to that."""
        self.use_from(node, self.calling_function(frame))

    def use_from(self, node: Node, caller: Node | None) -> None:
        if self.loads:
            self.use_while_loading(node)
        else:
            self.scope.uses[node.index] = None
        if caller is not None:
            node.callers[caller.index] = None

    def calling_function(self, frame: FrameType | None, follows_threads: bool = True) -> Node | None:
        """Returns the nearest of the project's functions on a stack."""
        # Reading a frame's code raises an audit event, which is slow, so a frame is first judged by its module.
        namespaces = self.namespaces
        while frame is not None:
            is_own = namespaces.get(address_of(frame.f_globals))
            if is_own is not None:
                return self.functions.get(address_of(frame.f_code)) if is_own else None
            frame = frame.f_back

        # What a thread does is most often done for the code that is waiting in the main one.
        if follows_threads and get_ident() != self.main_thread:
            return self.calling_function(sys._current_frames().get(self.main_thread), follows_threads=False)
        return None

    def use_while_loading(self, node: Node) -> None:
        load = self.loads[-1]
        if load.statement is None or load.instruction != load.frame.f_lasti:
            load.instruction = load.frame.f_lasti
            load.statement = self.node("statement", load.path, str(load.frame.f_lineno))
        load.statement.add(node)
        # A module may load in one thread while a test goes on in another.
        if self.scope.key[0] in ("case", "fixture"):
            self.scope.add(node)

    def on_start(self, code: CodeType, _offset: int) -> Any:
        if self.enter(code, get_frame(1)):
            return None
        self.resting.append(code)
        return self.monitoring.DISABLE

    def enter(self, code: CodeType, frame: FrameType) -> bool:
        """Notes a call. Returns whether the next call of that code is of interest too, even in the same scope."""
        address = address_of(code)
        node = self.functions.get(address)
        if node is None:
            self.start_other(frame)
            return True

        # Each `from m import x` asks the module whether it is a package, and makes no use of the answer.
        if self.loads and code.co_name == "__getattr__" and frame.f_locals.get("name") == "__path__":
            return True

        node.calls += 1
        # While a module loads, any call may be that of another statement.
        is_rare = node.calls <= WATCHED_CALLS or bool(self.loads)
        if is_rare or node.index not in self.scope.uses:
            self.use(node, frame.f_back)
        if is_rare and address in self.storing:
            self.on_object(node, frame)
        goes_on = self.on_receiver(node, code, frame) if address in self.receiving else is_rare
        if not goes_on:
            node.calls = 0
        return goes_on

    def start_other(self, frame: FrameType) -> None:
        address = address_of(frame.f_code)
        if address in self.observers:
            self.observers[address](frame)
        if address not in self.bodies:
            return
        path = self.bodies[address]
        self.add_module(frame.f_globals, path)
        self.scope.add(self.node("load", path))
        # Code that runs as a script is a program's whole work, and not its definitions.
        if frame.f_globals.get("__name__") == "__main__":
            self.use(self.node("content", path), frame.f_back)
            self.use(self.node("script", path), frame.f_back)
        self.loads.append(Load(frame, path))
        self.wake()

    def on_end(self, code: CodeType, _offset: int, _result: object) -> None:
        if self.loads and address_of(code) in self.bodies:
            self.end_load(get_frame(1))

    def end_load(self, frame: FrameType) -> None:
        code = frame.f_code
        if code.co_name == "<module>":
            self.on_loaded(self.bodies[address_of(code)], frame.f_globals)
        self.loads[:] = [load for load in self.loads if load.frame is not frame]
        if self.sees_only_loads and not self.loads:
            sys.setprofile(None)

    def new_profiler(self) -> Callable[[FrameType, str, object], None]:
        """Returns the callback for Python before 3.12. It is called for every call and return, so it does little."""
        loads = self.loads
        awake = self.awake

        def profile(frame: FrameType, event: str, _argument: object) -> None:
            if event == "call":
                code = frame.f_code
                if address_of(code) in awake and not self.enter(code, frame):
                    awake.discard(address_of(code))
                    self.resting.append(code)
            elif loads and event == "return" and loads[-1].frame is frame:
                self.end_load(frame)

        return profile

    def stop(self) -> None:
        if self.monitoring is None:
            threading.setprofile(None)
            sys.setprofile(None)
            return
        events = self.monitoring.events
        for event in (events.PY_START, events.PY_RESUME, events.PY_RETURN, events.PY_UNWIND):
            self.monitoring.register_callback(self.tool, event, None)


def may_store(code: CodeType) -> bool:
    return not STORES.isdisjoint(code.co_code[::2]) or not MUTATORS.isdisjoint(code.co_names)


def inner_code(code: CodeType) -> list[CodeType]:
    return [constant for constant in code.co_consts if type(constant) is CodeType]


def module_of(frame: FrameType | None) -> str:
    return str(frame.f_globals.get("__name__")) if frame else ""
