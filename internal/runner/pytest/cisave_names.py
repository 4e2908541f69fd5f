"""Reads a piece of Python code: its digest, the names that it mentions, and the state that it writes.

Names are written as the Go function trace.ParseMention reads them.
"""

from __future__ import annotations

import ast
import re
from hashlib import blake2b
from typing import Iterable

DOTTED_NAME = re.compile(r"[A-Za-z_]\w*([.:][A-Za-z_]\w*)*\Z")
CLASS_NAME = re.compile(r"_*[A-Z]+[a-z]")
CACHE_WORD = re.compile(r"cache|memo|lazy|once|singleton|reify|defaultdict", re.IGNORECASE)
MUTATORS = frozenset(
    "append appendleft add extend insert update setdefault set put pop remove discard clear register".split()
)
# These built-in functions change nothing that they are given.
READERS = frozenset("len isinstance getattr hasattr sorted list tuple dict set str repr iter enumerate".split())
# Code that mentions one of the keys may read any docstring or annotation, or any line's number.
REFLECTION = {
    **dict.fromkeys("__doc__ getdoc pydoc doctest".split(), ".__doc__"),
    **dict.fromkeys("__annotations__ get_type_hints get_annotations signature getfullargspec".split(), ".__doc__"),
    **dict.fromkeys("f_lineno tb_lineno co_firstlineno".split(), ".<lines>"),
    "lineno": "<lines>",
}
FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)


class Imports:
    """Says what the names that a file imports stand for."""

    def __init__(self, module: str) -> None:
        self.module = module
        # These are by the name in the file. The first holds names that are surely modules, and the second the others.
        self.modules: dict[str, str] = {}
        self.members: dict[str, str] = {}
        self.has_star = False

    def add(self, statement: ast.Import | ast.ImportFrom, package: str) -> None:
        for alias in statement.names:
            if isinstance(statement, ast.Import):
                bound = alias.asname or alias.name.partition(".")[0]
                self.modules[bound] = last_part(alias.name) if alias.asname else bound
            elif alias.name == "*":
                self.has_star = True
            else:
                self.members[alias.asname or alias.name] = f"{source_of(statement, package)}.{alias.name}"

    def has(self, name: str) -> bool:
        return name in self.modules or name in self.members


class Reader:
    """Walks syntax trees. Layout, comments and the version of Python make no difference to the digest."""

    def __init__(self, imports: Imports, package: str) -> None:
        self.imports = imports
        self.package = package
        self.tokens: list[str] = []
        self.mentions: set[str] = set()
        self.loads: set[str] = set()
        # These are the names that the code gives a value to.
        self.stored: set[str] = set()
        self.declared_global: set[str] = set()
        # These are the targets of assignments and of calls such as append, if they are attributes or items.
        self.mutated: list[ast.expr] = []
        # These are the names whose value is handed on or has a method called, so that it may be changed unseen.
        self.touched: set[str] = set()
        self.returned: set[str] = set()
        # These are the attributes that are read, and each variable that gets a call's result, with the call's name.
        self.parts_read: list[ast.expr] = []
        self.results: list[tuple[str, str]] = []
        # These are the targets that are set to a constant, and to None.
        self.set_to_constant: list[ast.expr] = []
        self.cleared: list[ast.expr] = []
        # These are the calls whose result is dropped, and that are therefore made for what they change.
        self.commands: list[ast.Call] = []
        # These are the conditions of `if`, and the statements whose errors are caught.
        self.conditions: list[ast.AST] = []
        self.tried: list[ast.AST] = []
        self.inner_functions: list[ast.AST] = []
        self.is_generator = False
        self.has_nonlocal = False
        # This is the name of a method's first parameter, if that is its object or its class.
        self.receiver = ""
        # Unless this is None, lambdas are put here and not read.
        self.lambdas: list[ast.Lambda] | None = None

    def digest(self) -> str:
        return digest_of(self.tokens)

    def read_all(self, nodes: Iterable[ast.AST | None], called: bool = False) -> Reader:
        for node in nodes:
            if node is not None:
                self.read(node, "()" if called else "")
        return self

    def read(self, node: ast.AST, suffix: str = "") -> None:
        kind = type(node)
        self.tokens.append(kind.__name__)
        if isinstance(node, ast.Name):
            self.read_name(node, suffix)
        elif isinstance(node, ast.Constant):
            self.read_constant(node)
        elif isinstance(node, ast.Attribute):
            self.read_attribute(node, suffix)
        elif isinstance(node, ast.Call):
            self.read_call(node)
        elif isinstance(node, ast.AnnAssign):
            self.read_all([node.target, node.value])
            self.results += [(root_of(node.target), chain_of(node.value)[-1])] if node.value else []
            self.read_annotations([node.annotation])
        elif isinstance(node, ast.Lambda) and self.lambdas is not None:
            self.lambdas.append(node)
            self.read(node.args)
        else:
            self.note(node)
            self.read_fields(node, suffix if kind is ast.Tuple else "")

    def read_fields(self, node: ast.AST, suffix: str) -> None:
        for field in node._fields:
            value = getattr(node, field, None)
            if value is None or value == [] or field == "ctx":
                continue
            self.tokens.append(field)
            for item in value if isinstance(value, list) else [value]:
                if isinstance(item, ast.AST):
                    self.read(item, "()" if field == "type" else suffix)
                else:
                    self.tokens.append(repr(item))
        self.tokens.append(")")

    def note(self, node: ast.AST) -> None:
        if isinstance(node, (ast.Assign, ast.NamedExpr, ast.Return)) and isinstance(node.value, ast.Name):
            self.touched.add(node.value.id)
        if isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Name):
            calls = [part for part in ast.walk(node.value) if isinstance(part, ast.Call)]
            self.results += [(node.targets[0].id, chain_of(call)[-1]) for call in calls]
        if isinstance(node, ast.AugAssign) and isinstance(node.target, ast.Name):
            self.mentions.add(node.target.id)
        if isinstance(node, ast.AugAssign) and isinstance(node.target, ast.Attribute):
            self.mentions.add(f".{node.target.attr}")

        if isinstance(node, ast.Subscript) and not isinstance(node.ctx, ast.Load):
            self.mutated.append(node)
        elif isinstance(node, ast.Assign) and isinstance(node.value, ast.Constant):
            # An item's key may hold a result, even if its value is a constant.
            self.set_to_constant += [target for target in node.targets if not isinstance(target, ast.Subscript)]
            self.cleared += node.targets if node.value.value is None else []
        elif isinstance(node, ast.AugAssign) and isinstance(node.value, ast.Constant):
            self.set_to_constant.append(node.target)
        elif isinstance(node, ast.Return) and isinstance(node.value, ast.Name):
            self.returned.add(node.value.id)
        elif isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
            self.commands.append(node.value)
        elif isinstance(node, (ast.If, ast.IfExp)):
            self.conditions.append(node.test)
        elif isinstance(node, ast.Try):
            self.tried += node.body
        elif isinstance(node, (ast.Yield, ast.YieldFrom)):
            self.is_generator = True
        elif isinstance(node, ast.Global):
            self.declared_global.update(node.names)
        elif isinstance(node, ast.Nonlocal):
            self.has_nonlocal = True
        elif isinstance(node, ast.arg):
            self.stored.add(node.arg)
        elif isinstance(node, ast.ExceptHandler) and node.name:
            self.stored.add(node.name)
        elif isinstance(node, (*FUNCTIONS, ast.ClassDef)):
            self.stored.add(node.name)
            self.inner_functions.append(node)
        elif isinstance(node, (ast.Import, ast.ImportFrom)):
            self.imports.add(node, self.package)
            for alias in node.names:
                self.note_import(node, alias)

    def note_import(self, statement: ast.Import | ast.ImportFrom, alias: ast.alias) -> None:
        self.stored.add(alias.asname or alias.name.partition(".")[0])
        if isinstance(statement, ast.Import):
            self.loads.update(alias.name.split("."))
            return
        module = statement.module or self.package
        self.loads.update([*module.split("."), alias.name])
        self.mentions.add(f"{source_of(statement, self.package)}.{alias.name}")

    def read_name(self, node: ast.Name, suffix: str, as_owner: bool = False) -> None:
        name = node.id
        self.tokens.append(name)
        if not isinstance(node.ctx, ast.Load):
            self.stored.add(name)
        if isinstance(node.ctx, ast.Store):
            return
        self.mentions.add(name + suffix)
        if self.imports.has_star:
            self.mentions.add(f".{name}{suffix}")
        if name in REFLECTION and name != "lineno":
            self.mentions.add(REFLECTION[name])
        if name == "globals":
            self.mentions.add(f"{self.imports.module}.*")
        # Whoever is handed a module may read anything in it.
        if not as_owner and not suffix and self.imports.has(name):
            self.mentions.add(f"{self.imports.modules.get(name) or last_part(self.imports.members[name])}.*")

    def read_constant(self, node: ast.Constant) -> None:
        self.tokens.append(repr(node.value))
        # The text may be given to getattr, to mock.patch or to a framework.
        if isinstance(node.value, str) and len(node.value) < 200 and DOTTED_NAME.match(node.value):
            for part in re.split("[.:]", node.value):
                # A class method looks through its class and the bases for such a name.
                self.mentions.add(f"{'^' if self.receiver == 'cls' else ''}.{part}'")
            if "." in node.value:
                self.mentions.add("/".join(node.value.split(".")[-2:]) + ".*'")
            if node.value in ("__doc__", "__annotations__"):
                self.mentions.add(".__doc__")

    def read_attribute(self, node: ast.Attribute, suffix: str, as_owner: bool = False) -> None:
        self.tokens.append(node.attr)
        if not isinstance(node.ctx, ast.Load):
            self.mutated.append(node)
        elif not as_owner:
            self.parts_read.append(node)
        if node.attr in REFLECTION:
            self.mentions.add(REFLECTION[node.attr])

        if node.attr == "modules" and root_of(node) == "sys":
            self.mentions.add(f"{self.imports.module}.*")

        owner = node.value
        module = self.imports.modules.get(owner.id, "") if isinstance(owner, ast.Name) else ""
        if self.receiver and is_receiver(owner, self.receiver):
            module = "^"
        # A method that only sets its object's attribute does not depend on what that was.
        if module != "^" or not isinstance(node.ctx, ast.Store):
            self.mentions.add(f"{module or self.class_named(owner)}.{node.attr}{suffix}")
        if node.attr == "__dict__":
            self.read(owner)
        else:
            # A method, or an attribute that every object has, may show all that describes its owner.
            self.read_owner(owner, "" if suffix == "()" or node.attr.startswith("__") else "&")
        # In `import a.b`, a.b may be a module too.
        if not as_owner and not suffix and root_of(node) in self.imports.modules:
            self.mentions.add(f"{node.attr}.*")

    def class_named(self, node: ast.expr) -> str:
        """Returns "C>" for what looks like a class C of this file or of a module, and otherwise ""."""
        name = ""
        if isinstance(node, ast.Name):
            name = last_part(self.imports.members.get(node.id, node.id))
        elif isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name):
            is_of_module = self.imports.has(node.value.id) and node.value.id.islower()
            name = node.attr if is_of_module else ""
        return f"{name}>" if CLASS_NAME.match(name) else ""

    def read_owner(self, node: ast.expr, suffix: str = "") -> None:
        if isinstance(node, ast.Name):
            self.read_name(node, suffix, as_owner=True)
        elif isinstance(node, ast.Attribute):
            self.read_attribute(node, suffix, as_owner=True)
        else:
            self.read(node)

    def read_annotations(self, annotations: Iterable[ast.expr | None]) -> None:
        reader = Reader(self.imports, self.package).read_all(annotations)
        self.tokens += reader.tokens
        # An annotation, or a part of one, may be in quotes.
        for token in reader.tokens:
            if token.startswith(("'", '"')):
                reader.mentions.update(re.findall(r"\.?[A-Za-z_]\w*", token))
        self.mentions.update(mention.rstrip("()'&") + ":" for mention in reader.mentions)

    def read_call(self, node: ast.Call) -> None:
        function = node.func
        name = function.id if isinstance(function, ast.Name) else ""
        if isinstance(function, ast.Attribute) and function.attr in MUTATORS and not self.class_named(function.value):
            self.mutated.append(ast.Subscript(function.value, function, ast.Store()))
        if isinstance(function, ast.Attribute):
            self.touched.add(holder_of(function)[0])
        if name not in READERS:
            self.touched.update(argument.id for argument in node.args if isinstance(argument, ast.Name))
        if chain_of(function)[-1] == "importorskip" and node.args and isinstance(node.args[0], ast.Constant):
            self.loads.update(str(node.args[0].value).split("."))
            self.mentions.add(f"{last_part(str(node.args[0].value))}.*")
        if name == "setattr" and node.args:
            self.mutated.append(ast.Subscript(node.args[0], function, ast.Store()))

        self.read(function, "()")
        names_member = len(node.args) > 1 and isinstance(node.args[1], ast.Constant)
        # Such a call uses only the member that it names, and nothing else of what it is given.
        if names_member and chain_of(function)[-1] in ("getattr", "hasattr", "setattr", "delattr", "object"):
            self.read_owner(node.args[0])
            self.read_all(node.args[1:])
        else:
            self.read_all(node.args, called=name in ("isinstance", "issubclass"))
        self.read_all(node.keywords)
        self.tokens.append(")")


def digest_of(tokens: Iterable[str]) -> str:
    text = "\0".join(tokens).encode("utf-8", "backslashreplace")
    return blake2b(text, digest_size=8).hexdigest()


def source_of(statement: ast.ImportFrom, package: str) -> str:
    """Returns the module that names are imported from. That has its package in front, if the statement shows it."""
    parts = statement.module.split(".") if statement.module else []
    if statement.level == 1:
        parts.insert(0, package)
    # The name of a package further up is not known, and any module may have the name.
    return "/".join(parts[-2:])


def last_part(dotted: str) -> str:
    return dotted.rpartition(".")[2]


def chain_of(node: ast.AST) -> list[str]:
    """Returns the names that lead to a value, such as ["a", "b", "c"] for a.b[0].c(). The first may be ""."""
    if isinstance(node, ast.Name):
        return [node.id]
    if isinstance(node, ast.Attribute):
        return [*chain_of(node.value), node.attr]
    if isinstance(node, ast.Subscript):
        return chain_of(node.value)
    if isinstance(node, ast.Call):
        return chain_of(node.func)
    return [""]


def is_receiver(node: ast.expr, receiver: str) -> bool:
    if isinstance(node, ast.Call):
        return isinstance(node.func, ast.Name) and node.func.id == "super"
    return isinstance(node, ast.Name) and node.id == receiver


def root_of(node: ast.AST) -> str:
    return chain_of(node)[0]


def holder_of(target: ast.expr) -> list[str]:
    """Is like chain_of, for something that is changed. What a call returns is not held by the function's name."""
    node = target
    while isinstance(node, (ast.Attribute, ast.Subscript)):
        node = node.value
    is_new = isinstance(node, ast.Call) and root_of(node) not in ("type", "globals")
    return [""] if is_new else chain_of(target)


def written_names(chain: list[str], imports: Imports) -> set[str]:
    """Returns the names through which other code can see a change to something that a file's variable leads to."""
    root = chain[0]
    if root in imports.modules:
        return {f"{imports.modules[root]}.{chain[1]}"} if len(chain) > 1 else set()
    if len(chain) > 1 and CLASS_NAME.match(root):
        return {"." + chain[1]}
    names = {imports.members.get(root, root)}
    if root in imports.members and len(chain) > 1:
        names.add(f"{last_part(imports.members[root])}.{chain[1]}")
    return names
