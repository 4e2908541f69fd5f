"""Finds the state that a Python function keeps or changes. Start reading at StateReader.describe."""

from __future__ import annotations

import ast
import re
import sys
from typing import Any

from cisave_names import CACHE_WORD, Reader, chain_of, holder_of, root_of, written_names

# These run when a class or an object is made.
CONSTRUCTORS = ("__init__", "__new__", "__init_subclass__", "__set_name__", "__post_init__")
# A library's function of such a name changes what the library does for all its users.
SETTER_NAME = re.compile(r"set|config|register|patch|seed|install|activate|enable|disable|.*filter|use$|basicConfig")
SEARCHES = (ast.In, ast.NotIn)
STANDARD_MODULES = frozenset(getattr(sys, "stdlib_module_names", ()))


class StateReader:
    """Looks at one function, whose body has been read."""

    def __init__(
        self, function: ast.FunctionDef | ast.AsyncFunctionDef, body: Reader, classes: list[str], variables: set[str]
    ) -> None:
        self.function = function
        self.body = body
        self.imports = body.imports
        # This holds the name of a method's class, and is empty for another function.
        self.classes = classes
        self.variables = variables

    def describe(self, decorators: set[str]) -> dict[str, Any]:
        """Returns the fields of the Go type trace.Definition that are about state."""
        return {
            **self.keeping(decorators),
            "sets": settings_of(self.body),
            "touches": self.variables_among(self.body.touched),
            "returns": self.variables_among(self.body.returned),
            "fills": sorted(self.registries()),
            "stores_in": sorted(self.calls_that_give_stores()),
        }

    def calls_that_give_stores(self) -> set[str]:
        """Returns the names of the calls whose result the function may use as a cache."""
        body = self.body
        commands = [call.func for call in body.commands]
        queried = {root_of(part) for part in body.parts_read if part not in commands}
        stores = [*body.mutated, *(command for command in commands if root_of(command) in queried)]
        stores += [part for condition in body.conditions for part in parts_in(condition)]
        names = {name for store in stores for name in chain_of(store)}
        return {callee for local, callee in body.results if local in names} | (names - body.stored)

    def variables_among(self, names: set[str]) -> list[str]:
        """Returns those of some names in a function that may be variables of this file or of another."""
        outer = names - (self.body.stored - self.body.declared_global)
        members = self.imports.members
        return sorted(members.get(name, name) for name in outer if name in self.variables or name in members)

    def registries(self) -> set[str]:
        """Returns the names of what a function may add something to, if that is an object of its own or the file's."""
        names = set()
        for command in self.body.commands:
            owner = holder_of(command.func)[:-1]
            is_of_file = bool(owner) and owner[0] != "" and owner[0] not in self.body.stored
            if is_of_file and "log" not in owner[0].lower():
                names |= written_names(owner, self.imports)
        if self.function.name not in ("__init__", "__new__", "__post_init__"):
            chains = [chain_of(target) for target in self.body.mutated if isinstance(target, ast.Subscript)]
            names.update("." + chain[1] for chain in chains if chain[0] == "self" and len(chain) > 1)
        return names

    def keeping(self, decorators: set[str]) -> dict[str, Any]:
        """Says whether a function keeps something for later calls, and through which names that can be seen."""
        own_name = "." + self.function.name if self.classes else self.function.name
        lasting = self.body.declared_global & self.body.stored
        on_object = set()
        is_closure = self.body.has_nonlocal or keeps_in_closure(self.body)
        if has_mutable_default(self.function) and (self.body.mutated or self.body.commands):
            lasting.add(own_name)
        for target in self.body.mutated:
            chain = holder_of(target)
            is_of_class = chain[0] in ("cls", "klass", "mcs", "mcls", "type") or "__class__" in chain
            attribute = next((part for part in chain[1:] if part not in ("__class__", "__dict__")), "")
            if self.is_passing(target, attribute or chain[0]):
                continue
            if chain[0] == "globals":
                lasting.add(f"{self.imports.module}.*")
            elif is_of_class:
                lasting |= {"." + attribute} if attribute else set(self.classes)
            elif chain[0] == "self" and self.function.name in CONSTRUCTORS:
                continue
            elif chain[0] == "self" and attribute and is_tested(attribute, self.body):
                on_object.add("." + attribute)
            elif chain[0] == "self" and not attribute and self.function.name in ("__getattr__", "__missing__"):
                on_object.update(self.classes)
            elif chain[0] and (chain[0] not in self.body.stored or chain[0] in self.body.declared_global):
                lasting |= written_names(chain, self.imports)

        caches = [name for name in decorators if CACHE_WORD.search(name)]
        if any("property" in name or name == "reify" for name in caches):
            on_object.add(own_name)
        elif caches:
            lasting.add(own_name)
        if lasting:
            return {"state": "global", "writes": sorted(lasting | on_object)}
        if on_object:
            return {"state": "object", "writes": sorted(on_object)}
        return {"state": "closure" if is_closure else ""}

    def is_passing(self, target: ast.expr, name: str) -> bool:
        """Reports whether a function sets something without keeping a result in it."""
        # A constant says nothing of the code below, unless it records that this has run.
        if target in self.body.set_to_constant:
            return target in self.body.cleared or not is_tested(name, self.body)
        # The standard library is no cache, unless the function looks there first.
        is_standard = self.imports.modules.get(root_of(target)) in STANDARD_MODULES
        return is_standard and not appears_in(name, self.body.conditions)


def settings_of(body: Reader) -> list[str]:
    """Returns what code sets in something that its file imports, which may be a library."""
    setters = [chain_of(call) for call in body.commands if SETTER_NAME.match(chain_of(call)[-1])]
    chains = [*map(chain_of, body.mutated), *setters]
    imported = [chain for chain in chains if body.imports.has(chain[0])]
    return sorted({name for chain in imported for name in written_names(chain, body.imports)})


def parts_in(condition: ast.AST) -> list[ast.expr]:
    """Returns the attributes and items that a condition reads, and the containers in which it looks."""
    nodes = list(ast.walk(condition))
    searches = [node for node in nodes if isinstance(node, ast.Compare) and isinstance(node.ops[0], SEARCHES)]
    parts: list[ast.expr] = [node for node in nodes if isinstance(node, (ast.Attribute, ast.Subscript))]
    return parts + [search.comparators[0] for search in searches]


def is_tested(attribute: str, body: Reader) -> bool:
    """Reports whether a function looks at an attribute before it sets it, as one does that fills it only once."""
    if any(mention in body.mentions for mention in (".get()", ".setdefault()")) and CACHE_WORD.search(attribute):
        return True
    return appears_in(attribute, [*body.conditions, *body.tried])


def appears_in(name: str, trees: list[ast.AST]) -> bool:
    for tree in trees:
        for node in ast.walk(tree):
            if name in (getattr(node, "attr", None), getattr(node, "id", None), getattr(node, "value", None)):
                return True
    return False


def keeps_in_closure(body: Reader) -> bool:
    """Reports whether an inner function changes a container that is not its own."""
    for function in body.inner_functions:
        inner = Reader(body.imports, body.package).read_all([function])
        own = inner.stored - {getattr(function, "name", "")}
        if any(holder_of(target)[0] in body.stored - own for target in inner.mutated):
            return True
    return False


def has_mutable_default(function: ast.FunctionDef | ast.AsyncFunctionDef) -> bool:
    defaults = [*function.args.defaults, *function.args.kw_defaults]
    return any(isinstance(default, (ast.Dict, ast.List, ast.Set)) for default in defaults)
