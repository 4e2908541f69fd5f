"""Watches the installed functions that have read an input of the project's.

A library may keep what it has read, as a template engine does. Then only the first test opens the file, but every later
caller of that library's functions depends on it too.
"""

from __future__ import annotations

import sys
from types import CodeType, FrameType, FunctionType, ModuleType
from typing import Iterator

from cisave_tracer import LIBRARY, PROJECT, RUNNER, Node, Tracer, address_of, module_of

# Functions of these names pass calls on for all sorts of code.
GO_BETWEENS = ("__get__", "wrapper", "inner", "_wrapper", "_inner")


class Libraries:
    """Gives each such function a node, which uses the inputs."""

    def __init__(self, tracer: Tracer) -> None:
        self.tracer = tracer
        self.packages: set[tuple[str, bool]] = set()

    def is_testing(self) -> bool:
        return self.tracer.scope.key[0] in ("case", "fixture")

    def node(self, name: str) -> Node:
        """Returns a function's or a package's node. What used it before the tests does not use what they give it."""
        return self.tracer.node("library", "during tests" if self.is_testing() else "", name)

    def watch(self, code: CodeType, module: str, used: Node) -> None:
        node = self.node(f"{module}.{code.co_name}")
        node.add(used)
        earlier = self.tracer.functions.get(address_of(code))
        if earlier is None:
            self.tracer.watch_function(code, node)
        elif earlier is not node:
            node.add(earlier)
            self.tracer.functions[address_of(code)] = node

    def note_callers(self, used: Node, frame: FrameType) -> None:
        """Watches the library functions between the project's code and the place where an input is read."""
        caller: FrameType | None = frame
        while caller is not None:
            code = caller.f_code
            owner = self.tracer.owner(code.co_filename)
            if owner in (PROJECT, RUNNER) or code.co_name == "<module>":
                return
            may_keep = owner == LIBRARY or code.co_filename.endswith("gettext.py")
            if may_keep and code.co_name not in GO_BETWEENS:
                self.watch(code, module_of(caller), used)
            caller = caller.f_back

    def note_package(self, importer: str, used: Node) -> None:
        """Watches the whole package of a module that has imported one of the project's, as Django does for URLs."""
        package = importer.rpartition(".")[0] or importer
        node = self.node(package)
        node.add(used)
        if (package, self.is_testing()) in self.packages:
            return
        self.packages.add((package, self.is_testing()))
        for name, module in list(sys.modules.items()):
            if f"{name}.".startswith(f"{package}.") and type(module) is ModuleType:
                for code in code_defined_in(module):
                    self.watch(code, name, node)


def code_defined_in(module: ModuleType) -> Iterator[CodeType]:
    """Yields the code of a module's functions, and of its classes' methods."""
    values = list(vars(module).values())
    for cls in [value for value in values if issubclass(type(value), type)]:
        values += vars(type)["__dict__"].__get__(cls).values()
    for value in values:
        if type(value) is FunctionType and value.__globals__ is vars(module):
            yield value.__code__
