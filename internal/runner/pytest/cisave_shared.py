"""Finds state that outlives a test, by comparing what values hold at two moments.

SharedState finds the tests that hand state on to later ones. One of those that is left out could make a later one fail,
and one that changes could too. ModuleState and ObjectState find the project's variables and attributes that
change at all, such as caches.
"""

from __future__ import annotations

import weakref
from collections import OrderedDict, defaultdict, deque
from contextlib import suppress
from functools import lru_cache
from gc import get_objects, get_referents
from itertools import compress
from types import (
    BuiltinFunctionType,
    CodeType,
    FrameType,
    FunctionType,
    GetSetDescriptorType,
    MemberDescriptorType,
    MethodType,
    ModuleType,
)
from typing import Any, Callable, Iterable, Iterator, Mapping

from cisave_classes import Classes, attribute
from cisave_tracer import Node, Tracer, address_of

# A fingerprint looks at no more objects than this, and into no container that has more.
MAX_OBJECTS = 200
CONTAINERS = (list, dict, set, tuple, frozenset, bytearray, deque, defaultdict, OrderedDict)
CHANGING_CONTAINERS = (list, dict, set, deque, bytearray)
# These lead to the whole program. The last is the type of a function with a cache.
NOT_STATE = (type, ModuleType, FunctionType, BuiltinFunctionType, MethodType, CodeType, type(lru_cache(len)))


def fingerprint(value: object, parts_of: Callable[[object], list[Any]]) -> list[object]:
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
        if len(queue) + size < MAX_OBJECTS:
            queue += parts_of(item)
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

    def end(self, test: Node) -> list[tuple[Any, str]]:
        """Returns the places that the test has changed."""
        changed = [(owner, name) for owner, name, earlier in self.before if look_at(owner, name) != earlier]
        for owner, name in changed:
            self.last_writers[address_of(owner), name] = test
        self.before = []
        return changed


def look_at(owner: object, name: str) -> list[object]:
    return fingerprint(vars(owner).get(name), referents_of)


def referents_of(value: object) -> list[Any]:
    return [] if issubclass(type(value), NOT_STATE) else get_referents(value)


class ModuleState:
    """Compares the variables of the project's modules, from when each was loaded to the end."""

    def __init__(self, tracer: Tracer) -> None:
        self.tracer = tracer
        tracer.on_loaded = self.remember
        self.seen: set[int] = set()
        # These are the attributes that objects may fill for themselves. At the end, filled gets those that they have.
        self.lazy: set[tuple[int, str]] = set()
        self.filled: set[str] | None = None
        self.readers: dict[int, tuple[type, Callable[[object], list[tuple[str, Any]]]]] = {}
        # This holds each module's and class's path, its names, and a copy of those from when the file was loaded.
        self.namespaces: list[tuple[str, Mapping[str, Any], dict[str, Any]]] = []
        self.variables: list[tuple[str, dict[str, Any], str, list[object]]] = []

    def is_own_state(self, kind: type) -> bool:
        """A library's objects are left alone, since many of them change with every use, as loggers do."""
        if issubclass(kind, NOT_STATE):
            return False
        module = attribute(kind, "__dict__").get("__module__")
        return issubclass(kind, CHANGING_CONTAINERS) or (type(module) is str and module in self.tracer.module_paths)

    def parts_of(self, value: object) -> list[Any]:
        kind = type(value)
        if kind in CONTAINERS:
            return get_referents(value)
        if not self.is_own_state(kind):
            return []
        if address_of(kind) not in self.readers:
            self.readers[address_of(kind)] = (kind, namespace_reader(kind))
        # The referents of an object change when its __dict__ is first asked for, so its attributes are taken.
        named = self.readers[address_of(kind)][1](value)
        attributes = [part for name, part in named if not self.is_lazy(value, name, part)]
        return [*attributes, len(get_referents(value))] if issubclass(kind, CHANGING_CONTAINERS) else attributes

    def is_lazy(self, owner: object, name: str, value: object) -> bool:
        """Reports whether an attribute is private and was None at first. If it has a value now, it notes the name."""
        place = (address_of(owner), name)
        if value is None and name.startswith("_") and self.filled is None:
            self.lazy.add(place)
        if value is not None and place in self.lazy and self.filled is not None:
            self.filled.add(name)
        return place in self.lazy

    def remember(self, path: str, namespace: dict[str, Any]) -> None:
        at_load = {name: value for name, value in list(namespace.items()) if not name.startswith("__")}
        self.namespaces.append((path, namespace, at_load))
        for name, value in at_load.items():
            members = attribute(value, "__dict__") if issubclass(type(value), type) else {}
            if members.get("__module__", "") == namespace.get("__name__"):
                self.namespaces.append((path, members, dict(members)))
            if address_of(value) not in self.seen and self.is_own_state(type(value)):
                self.seen.add(address_of(value))
                self.variables.append((path, namespace, name, fingerprint(value, self.parts_of)))

    def finish(self) -> None:
        for path, names, at_load in self.namespaces:
            for name, value in list(names.items()):
                if at_load.get(name) is not value and not name.startswith("__") and type(value) is not ModuleType:
                    self.tracer.node("mutated", path, name)
        for path, namespace, name, earlier in self.variables:
            self.filled = set()
            if fingerprint(namespace.get(name), self.parts_of) != earlier:
                self.tracer.node("mutated", path, name)
            for attribute_name in self.filled:
                self.tracer.node("filled", path, name).add(self.tracer.node("member", "", attribute_name))


class ObjectState:
    """Finds the objects that serve several tests, and the attributes that tests fill in objects which outlive them."""

    def __init__(self, classes: Classes) -> None:
        self.classes = classes
        self.before: set[tuple[int, str, int, int]] | None = None
        # This holds the scope in which each object was first seen, by its address.
        self.first_scopes: dict[int, tuple[weakref.ref[Any], Node]] = {}
        classes.tracer.on_object = self.on_object

    def on_object(self, method: Node, frame: FrameType) -> None:
        """Notes a method that is called for an object which an earlier scope has used."""
        tracer = self.classes.tracer
        receiver = frame.f_locals.get("self")
        reference, scope = self.first_scopes.get(address_of(receiver), (None, None))
        if reference is not None and reference() is receiver:
            if scope is not tracer.scope:
                tracer.scope.add(tracer.node("reused", method.key[1], method.key[2]))
        elif attribute(type(receiver), "__weakrefoffset__"):
            self.first_scopes[address_of(receiver)] = (weakref.ref(receiver), tracer.scope)
        else:
            tracer.node("unfollowed", method.key[1], method.key[2])

    def attributes(self) -> Iterator[tuple[type, tuple[int, str, int, int]]]:
        """Yields each living object's class, with the object's address and an attribute's name, address and length."""
        own = {address_of(cls): namespace_reader(cls) for cls in self.classes.own_classes()}
        # There may be millions of objects, so no line of Python runs for each of them.
        objects = get_objects()
        are_own = map(own.__contains__, map(address_of, map(type, objects)))
        for living in compress(objects, are_own):
            for name, value in own[address_of(type(living))](living):
                size = len(value) if type(value) in CONTAINERS else -1
                if value is not None and size != 0:
                    yield type(living), (address_of(living), name, address_of(value), size)

    def begin(self) -> None:
        if self.before is None:
            self.before = {state for _, state in self.attributes()}

    def finish(self) -> None:
        before = self.before or set()
        changed = {(address_of(cls), state[1]): cls for cls, state in self.attributes() if state not in before}
        for (_, name), cls in changed.items():
            for node in self.classes.lineage(cls):
                self.classes.tracer.node("survivor", node.key[1], f"{node.key[2]}.{name}")


def namespace_reader(cls: type) -> Callable[[object], list[tuple[str, Any]]]:
    """Returns a function that lists the attributes of a class's objects, and runs none of the class's code."""
    descriptors = [item for base in attribute(cls, "__mro__") for item in attribute(base, "__dict__").items()]
    slots = [(name, found) for name, found in descriptors if type(found) is MemberDescriptorType]
    dicts = [found for name, found in descriptors if name == "__dict__" and type(found) is GetSetDescriptorType]

    def read(living: object) -> list[tuple[str, Any]]:
        attributes = list(dicts[0].__get__(living).items()) if dicts else []
        for name, slot in slots:
            with suppress(AttributeError):
                attributes.append((name, slot.__get__(living)))
        return attributes

    return read
