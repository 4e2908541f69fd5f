"""Finds state that outlives a test, by comparing what values hold at two moments.

SharedState finds the tests that hand state on to later ones. One of those that is left out could make a later one fail,
and one that changes could too. ModuleState finds the project's variables that change at all, such as caches.
"""

from __future__ import annotations

from collections import OrderedDict, defaultdict, deque
from gc import get_referents
from types import BuiltinFunctionType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any, Callable, Iterable

from cisave_tracer import Node, Tracer, address_of

# A fingerprint looks at no more objects than this, and into no container that has more.
MAX_OBJECTS = 200
CONTAINERS = (list, dict, set, tuple, frozenset, bytearray, deque, defaultdict, OrderedDict)
CHANGING_CONTAINERS = (list, dict, set, deque, bytearray)
# These lead to the whole program.
NOT_STATE = (type, ModuleType, FunctionType, BuiltinFunctionType, MethodType, CodeType)


def fingerprint(value: object, looks_into: Callable[[type], bool]) -> list[object]:
    """Returns a list that differs once the value, or something in it, has changed. It runs none of the value's code."""
    parts: list[object] = []
    queue = [value]
    for item in queue:
        kind = type(item)
        if kind in (int, float, str, bytes, bool):
            parts.append(repr(item) if kind is float else item)
            continue
        parts.append(address_of(item))
        size = len(item) if kind in CONTAINERS else 0  # type: ignore[arg-type]
        parts.append(size)
        if len(queue) + size < MAX_OBJECTS and looks_into(kind):
            queue += get_referents(item)
    return parts


class SharedState:
    """Compares what a test can see of shared values, before and after it runs."""

    def __init__(self) -> None:
        # These are by a value's owner and its name there.
        self.last_writers: dict[tuple[int, str], Node] = {}
        self.before: list[tuple[Any, str, list[object]]] = []

    def begin(self, places: Iterable[tuple[Any, str]]) -> list[Node]:
        """Takes the places that a test may use, each a namespace and a name. Returns the tests that last wrote them."""
        self.before = [(owner, name, look_at(owner, name)) for owner, name in places]
        keys = [(address_of(owner), name) for owner, name, _ in self.before]
        return [self.last_writers[key] for key in keys if key in self.last_writers]

    def end(self, test: Node) -> None:
        for owner, name, earlier in self.before:
            if look_at(owner, name) != earlier:
                self.last_writers[address_of(owner), name] = test
        self.before = []


def look_at(owner: object, name: str) -> list[object]:
    return fingerprint(vars(owner).get(name), lambda kind: not issubclass(kind, NOT_STATE))


class ModuleState:
    """Compares the variables of the project's modules, from when each was loaded to the end."""

    def __init__(self, tracer: Tracer) -> None:
        self.tracer = tracer
        tracer.on_loaded = self.remember
        self.seen: set[int] = set()
        self.variables: list[tuple[str, dict[str, Any], str, list[object]]] = []

    def is_own_state(self, kind: type) -> bool:
        """A library's objects are left alone, since many of them change with every use, as loggers do."""
        if issubclass(kind, NOT_STATE):
            return False
        module = vars(type)["__dict__"].__get__(kind).get("__module__")
        return issubclass(kind, CHANGING_CONTAINERS) or (type(module) is str and module in self.tracer.module_paths)

    def remember(self, path: str, namespace: dict[str, Any]) -> None:
        for name, value in list(namespace.items()):
            is_new = address_of(value) not in self.seen and not name.startswith("__")
            if value is None or (is_new and self.is_own_state(type(value))):
                self.seen.add(address_of(value))
                self.variables.append((path, namespace, name, fingerprint(value, self.is_own_state)))

    def finish(self) -> None:
        for path, namespace, name, earlier in self.variables:
            if fingerprint(namespace.get(name), self.is_own_state) != earlier:
                self.tracer.node("mutated", path, name)
