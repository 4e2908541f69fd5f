"""Finds the tests that hand state on to later ones, through a shared fixture, a class or a module's variable.

Such tests depend on their order. One that is left out could make a later one fail, and one that changes could too.
"""

from __future__ import annotations

from gc import get_referents
from types import BuiltinFunctionType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any, Iterable

from cisave_tracer import Node, address_of

# A fingerprint looks at no more objects than this, and into no container that has more.
MAX_OBJECTS = 200
CONTAINERS = (list, dict, set, tuple, frozenset, bytearray)
# These lead to the whole program.
NOT_STATE = (type, ModuleType, FunctionType, BuiltinFunctionType, MethodType, CodeType)


def fingerprint(value: object) -> list[object]:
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
        if len(queue) + size < MAX_OBJECTS and not issubclass(kind, NOT_STATE):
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
    return fingerprint(vars(owner).get(name))
