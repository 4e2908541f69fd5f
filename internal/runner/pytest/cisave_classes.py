"""Records which of the project's classes a test uses, by the first argument of constructors and class methods.

A class's variable is often read by a method that many classes inherit. Without this, a change to the variable would
reach the users of all of them.
"""

from __future__ import annotations

import weakref
from types import CodeType, FrameType
from typing import Any, Iterator

from cisave_tracer import WATCHED_CALLS, Node, Tracer, address_of

# A constructor that serves several classes is watched for this many calls in a scope. If it is called more often than
# that in some scopes, it is watched no longer than other functions from then on.
MOST_CALLS = 2000
MOST_OVERFLOWS = 10
# These base classes read nothing of a class that they are given.
PLAIN_BASES = ("builtins.object", "typing.Generic", "abc.ABC")
TYPE_ATTRIBUTES = dict(vars(type))


def attribute(cls: type, name: str) -> Any:
    """Reads one of the attributes that every class has, without running the code of its metaclass."""
    return TYPE_ATTRIBUTES[name].__get__(cls)


def class_in(frame: FrameType, code: CodeType) -> type:
    """Takes the frame's code too, since reading that from the frame raises an audit event."""
    receiver = frame.f_locals.get(code.co_varnames[0])
    is_class = issubclass(type(receiver), type)
    return receiver if is_class else type(receiver)  # type: ignore[return-value]


class Classes:
    """Adds a node for each class, and one for each family of classes whose objects were too many to tell apart."""

    def __init__(self, tracer: Tracer) -> None:
        self.tracer = tracer
        tracer.on_receiver = self.on_receiver
        # This holds the nodes of a class and of its bases, by the class's address.
        self.lineages: dict[int, tuple[weakref.ref[type], list[Node]]] = {}
        # These are by the index of a function's node.
        self.calls: dict[int, tuple[Node, int]] = {}
        self.overflows: dict[int, int] = {}

    def key_of(self, cls: type) -> tuple[str, str]:
        """Returns the file and the name of a class. The file is "" unless the class is the project's."""
        module = attribute(cls, "__dict__").get("__module__")
        path = self.tracer.module_paths.get(module, "") if isinstance(module, str) else ""
        return path, attribute(cls, "__qualname__")

    def lineage(self, cls: type) -> list[Node]:
        reference, nodes = self.lineages.get(address_of(cls), (None, []))
        if reference is None or reference() is not cls:
            keys = [self.key_of(base) for base in attribute(cls, "__mro__")]
            nodes = [self.tracer.node("class", *key) for key in keys if key[0]]
            self.lineages[address_of(cls)] = (weakref.ref(cls), nodes)
        return nodes

    def on_receiver(self, function: Node, code: CodeType, frame: FrameType) -> bool:
        """Notes the class for which a function is called. Returns whether its next call is of interest too."""
        tracer = self.tracer
        cls = class_in(frame, code)
        scope, calls = self.calls.get(function.index, (None, 0))
        calls = calls + 1 if scope is tracer.scope else 1
        self.calls[function.index] = (tracer.scope, calls)

        lineage = self.lineage(cls)
        if lineage and (tracer.loads or calls <= WATCHED_CALLS or lineage[0].index not in tracer.scope.uses):
            caller = tracer.calling_function(self.first_other_caller(frame, cls))
            for node in lineage:
                tracer.use_from(node, caller)
        return bool(tracer.loads) or calls < WATCHED_CALLS or self.goes_on(function, frame, cls, calls)

    def first_other_caller(self, frame: FrameType, cls: type) -> FrameType | None:
        """Passes over the class's own code. Whoever gets at what that keeps uses the class anyway."""
        caller = frame.f_back
        while caller:
            code = caller.f_code
            if address_of(code) not in self.tracer.receiving or class_in(caller, code) is not cls:
                break
            caller = caller.f_back
        return caller

    def goes_on(self, function: Node, frame: FrameType, cls: type, calls: int) -> bool:
        """Decides on a function that is called often. If it is dropped, the scope uses all that it may serve."""
        if WATCHED_CALLS < calls < MOST_CALLS:
            return True
        name = frame.f_code.co_name
        # A private method is called by code that has used the class already, or that names it.
        if name.startswith("_") and not name.startswith("__"):
            del self.calls[function.index]
            return False
        owners = [base for base in attribute(cls, "__mro__") if name in attribute(base, "__dict__")]
        owners = [base for base in owners if self.key_of(base)[0]]
        has_heirs = not owners or bool(type.__subclasses__(owners[-1]))
        if calls >= MOST_CALLS:
            self.overflows[function.index] = self.overflows.get(function.index, 0) + 1
        elif has_heirs and self.overflows.get(function.index, 0) < MOST_OVERFLOWS:
            return True

        # The method of a metaclass may be called for any class.
        family = self.key_of(owners[-1]) if owners else ("", "")
        self.tracer.use(self.tracer.node("family", *family), self.first_other_caller(frame, cls))
        del self.calls[function.index]
        return False

    def own_classes(self) -> list[type]:
        return [cls for cls in all_classes() if self.key_of(cls)[0]]

    def finish(self) -> None:
        """Fills the families, and notes the classes of which no object can have been made unseen."""
        tracer = self.tracer
        classes = self.own_classes()
        unwatched: set[tuple[str, str, str]] = set()
        for cls in classes:
            lineage = self.lineage(cls)
            for key in [("", ""), *(node.key[1:] for node in lineage)]:
                family = tracer.nodes.get(("family", *key))
                for node in lineage if family else []:
                    family.add(node)  # type: ignore[union-attr]
            if not self.is_watched(cls):
                unwatched.update(node.key for node in lineage)
        for cls in classes:
            if ("class", *self.key_of(cls)) not in unwatched:
                watched = tracer.node("watched", *self.key_of(cls))
                for node in self.lineage(cls):
                    watched.add(node)

    def is_watched(self, cls: type) -> bool:
        """Reports whether a class has a constructor that is watched, and no base whose code is not."""
        bases = attribute(cls, "__mro__")
        for base in bases:
            full_name = f"{attribute(base, '__module__')}.{attribute(base, '__qualname__')}"
            if not self.key_of(base)[0] and full_name not in PLAIN_BASES:
                return False
        namespaces = [attribute(base, "__dict__") for base in bases]
        constructor = next(namespace["__init__"] for namespace in namespaces if "__init__" in namespace)
        return address_of(getattr(constructor, "__code__", None)) in self.tracer.receiving


def all_classes() -> Iterator[type]:
    seen = {address_of(object)}
    queue: list[type] = [object]
    for cls in queue:
        for heir in type.__subclasses__(cls):
            if address_of(heir) not in seen:
                seen.add(address_of(heir))
                queue.append(heir)
                yield heir
