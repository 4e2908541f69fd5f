"""Finds the definitions in a Python file, as the Go type trace.Definition describes them. Start reading at parse."""

from __future__ import annotations

import ast
import collections
import re
import warnings
from typing import Any, Dict, Sequence

from cisave_names import CACHE_WORD, FUNCTIONS, Imports, Reader, chain_of, digest_of, last_part, written_names
from cisave_state import CONSTRUCTORS, StateReader, settings_of

Definition = Dict[str, Any]

# These decorators change nothing but what they decorate.
PLAIN_DECORATORS = frozenset(
    """property setter getter deleter staticmethod classmethod abstractmethod abstractproperty overload override final
    wraps contextmanager asynccontextmanager dataclass total_ordering runtime_checkable unique no_type_check
    lru_cache cache cached_property mark patch skip skipIf skipUnless expectedFailure""".split()
)
# pytest, unittest or Python itself calls a module's function of such a name.
HOOK_NAME = re.compile(r"pytest_|(set_?up|tear_?down)(_?module|_function)?$|load_tests$|__getattr__$|__dir__$", re.I)
# A module that has one of these may have names that no statement of its own binds.
MAKES_NAMES = re.compile(rb"__getattr__|sys\.modules|globals\(\)|lazy")
CONTAINER_NAME = re.compile(r"dict|list|set$|deque", re.IGNORECASE)
# These built-in functions return a module's names.
NAMESPACES = ("globals", "locals", "vars")
# This stands for what a call may change, if no name shows it.
UNKNOWN_STATE = "<library>.<state>"
COMPOUND = (ast.If, ast.Try, ast.With, ast.For, ast.While)


def parse(path: str, content: bytes) -> dict[str, Any] | None:
    """Returns a file's module name and definitions, or None if Python cannot read it."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            tree = ast.parse(content)
        return FileReader(path).read(tree, content)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


class FileReader:
    """Turns each statement that runs when a file is loaded, and each function, into definitions."""

    def __init__(self, path: str) -> None:
        folders = ["", "", *path.split("/")]
        name = folders.pop()
        self.package = folders[-1]
        self.is_package = name == "__init__.py"
        self.parent = folders[-2] if self.is_package else self.package
        self.is_conftest = name == "conftest.py"
        self.imports = Imports(self.package if self.is_package else name.partition(".")[0])
        self.definitions: list[Definition] = []
        self.counts: collections.Counter[str] = collections.Counter()
        self.variables: set[str] = set()
        self.exports: list[str] = []
        # These name the classes and the branches around the statement that is being read.
        self.classes: list[str] = []
        self.branches: list[str] = []
        # This holds the variables of each class, by its name and theirs. An alias has the chain of its original.
        self.members: dict[tuple[str, ...], list[str]] = {}

    def read(self, tree: ast.Module, content: bytes) -> dict[str, Any]:
        self.find_globals(tree.body)
        statements, docstring = self.without_docstring(tree.body)
        self.read_block(statements)
        self.mark_unused_imports()
        self.add("the docstring", "note", None, docstring, binds=["__doc__"])
        self.add("the line numbers", "note", None, digest_of([content.hex()]), binds=["<lines>"])
        return {
            "module": self.imports.module,
            "package": self.parent,
            "is_package": self.is_package,
            "is_open": self.imports.has_star or bool(MAKES_NAMES.search(content)),
            "exports": self.exports,
            "definitions": self.definitions,
        }

    def find_globals(self, block: Sequence[ast.AST]) -> None:
        for node in block:
            if isinstance(node, (ast.Import, ast.ImportFrom)):
                self.imports.add(node, self.package)
            elif isinstance(node, (ast.Assign, ast.AnnAssign)):
                targets = node.targets if isinstance(node, ast.Assign) else [node.target]
                self.variables.update(chain_of(target)[0] for target in targets)
            elif isinstance(node, (*COMPOUND, ast.ExceptHandler)):
                self.find_globals(list(ast.iter_child_nodes(node)))

    def reader(self) -> Reader:
        reader = Reader(self.imports, self.package)
        reader.tokens += self.branches
        return reader

    def add(self, name: str, kind: str, lines: tuple[int, int] | None, read: Reader | str, **fields: Any) -> Definition:
        """Adds a definition. read is what has read its code, or only its digest."""
        key = f"{kind} {'.'.join([*self.classes, name])}"
        self.counts[key] += 1
        definition = {"name": ".".join([*self.classes, name]), "kind": kind, "repeat": self.counts[key] - 1, **fields}
        definition["class"] = self.classes[-1] if self.classes else ""
        definition["line"], definition["end_line"] = lines or (0, 0)
        definition["digest"] = read if isinstance(read, str) else read.digest()
        if isinstance(read, Reader):
            definition["mentions"] = sorted(read.mentions)
            definition["loads"] = sorted(read.loads)
        self.definitions.append(definition)
        return definition

    def without_docstring(self, body: list[ast.stmt]) -> tuple[list[ast.stmt], str]:
        if not body or not is_text(body[0]):
            return body, ""
        return body[1:], self.reader().read_all(body[:1]).digest()

    def read_block(self, block: list[ast.stmt]) -> None:
        for statement in block:
            if isinstance(statement, FUNCTIONS):
                self.read_function(statement)
            elif isinstance(statement, ast.ClassDef):
                self.read_class(statement)
            elif isinstance(statement, (ast.Import, ast.ImportFrom)):
                self.read_import(statement)
            elif isinstance(statement, ast.If):
                self.read_if(statement)
            elif isinstance(statement, COMPOUND) and has_definitions(statement):
                self.read_compound(statement)
            elif not is_text(statement) and not isinstance(statement, ast.Pass):
                self.read_statement(statement)

    def read_import(self, statement: ast.Import | ast.ImportFrom) -> None:
        module = getattr(statement, "module", None) or ""
        for alias in statement.names:
            reader = self.reader()
            reader.note_import(statement, alias)
            reader.tokens += [str(getattr(statement, "level", 0)), module, alias.name]
            binds = sorted(reader.stored - {"*"})
            is_future = module == "__future__"
            definition = self.add(
                alias.asname or (alias.name if binds else f"{module}.*"),
                "statement" if is_future else "import",
                lines_of(statement),
                reader,
                binds=binds,
            )
            if is_future or not binds:
                definition["effect"] = "loaders"

    def mark_unused_imports(self) -> None:
        """Marks the imports that can be there only for what loading does, or to give pytest a fixture."""
        mentioned = {name.rstrip("():&") for definition in self.definitions for name in definition.get("mentions", ())}
        for definition in self.definitions:
            if definition["kind"] == "import" and mentioned.isdisjoint(definition["binds"]) and not self.is_package:
                definition["effect"] = "loaders"
                if self.is_conftest:
                    definition["kind"] = "statement"

    def read_if(self, statement: ast.If) -> None:
        condition = ast.unparse(statement.test)
        if condition.rpartition(".")[2] == "TYPE_CHECKING":
            self.read_block(statement.orelse)
        elif condition == "__name__ == '__main__'":
            self.add("__main__", "script", lines_of(statement), self.reader().read_all(statement.body))
            self.read_block(statement.orelse)
        else:
            lines = (statement.lineno, statement.test.end_lineno or statement.lineno)
            self.read_branches(self.reader().read_all([statement.test]), lines, [statement.body, statement.orelse])

    def read_compound(self, statement: ast.stmt) -> None:
        blocks = [getattr(statement, field, []) for field in ("body", "orelse", "finalbody")]
        blocks += [handler.body for handler in getattr(statement, "handlers", [])]
        heads = [getattr(statement, field, None) for field in ("test", "target", "iter")]
        heads += getattr(statement, "items", [])
        heads += [handler.type for handler in getattr(statement, "handlers", [])]
        self.read_branches(self.reader().read_all(heads), lines_of(statement), blocks)

    def read_branches(self, head: Reader, lines: tuple[int, int], blocks: list[list[ast.stmt]]) -> None:
        """Adds a statement that decides what else runs. It stands for all that its blocks do."""
        first = len(self.definitions)
        for place, block in enumerate(blocks):
            self.branches.append(f"{head.digest()} {place}")
            self.read_block(block)
            self.branches.pop()

        inner = self.definitions[first:]
        own_class = self.classes[-1] if self.classes else ""
        binds = {name for found in inner if found["class"] == own_class for name in found.get("binds", ())}
        effects = {found.get("effect", "") for found in inner}
        writes = {name for found in inner if found["kind"] != "function" for name in found.get("writes", ())}
        effect = "process" if "process" in effects else ""
        fields = {"binds": sorted(binds | head.stored), "writes": sorted(writes), "effect": effect}
        self.add(f"condition {head.digest()[:6]}", "statement", lines, head, **fields)

    def read_statement(self, statement: ast.stmt) -> None:
        reader = self.reader()
        reader.lambdas = []
        reader.read(statement)
        binds = sorted(reader.stored - parameters_and_loop_variables(statement))
        if binds == ["__all__"]:
            self.read_exports(statement)

        writes: set[str] = set()
        effect = ""
        calls = reader.commands
        for chain in [*map(chain_of, reader.mutated), *(chain_of(call)[:-1] or [""] for call in calls)]:
            # A statement that changes a variable of its class gives that another value, as an assignment would.
            original = self.members.get((*self.classes, chain[0]))
            if original is not None:
                binds = sorted({*binds, chain[0]})
                if not original:
                    continue
                chain = [*original, *chain[1:]]
            names = written_names(chain, self.imports) - {""}
            writes |= names
            is_foreign = chain[0] == "" or self.imports.has(chain[0])
            if is_foreign and chain[0] != "pytest":
                effect = "process"
                writes |= set() if names else {UNKNOWN_STATE}
            elif calls or chain[0] in NAMESPACES:
                effect = effect or "loaders"

        if any(bound.startswith(("pytest", "collect_ignore")) for bound in binds):
            effect = effect or "loaders"

        name = ", ".join(binds) or f"statement {reader.digest()[:6]}"
        kind = "variable" if binds else "statement"
        fields = {"binds": binds, "writes": sorted(writes), "sets": settings_of(reader), "effect": effect}
        definition = self.add(name, kind, lines_of(statement), reader, **fields)
        value = statement.value if isinstance(statement, (ast.Assign, ast.AnnAssign)) else None
        definition["is_alias"] = isinstance(value, (ast.Name, ast.Attribute))
        definition["is_empty"] = is_empty_container(value)
        if self.classes and value:
            for bound in reader.stored:
                self.members[(*self.classes, bound)] = chain_of(value) if definition["is_alias"] else []
        if any(mention.endswith("()") and CACHE_WORD.search(mention) for mention in reader.mentions):
            definition["state"] = "global"
        for function in reader.lambdas:
            self.add(f"a lambda in {name}", "lambda", lines_of(function), self.reader().read_all([function.body]))

    def read_exports(self, statement: ast.stmt) -> None:
        """Adds each name in __all__ by itself, since a star import binds those and no others."""
        for node in ast.walk(statement):
            if isinstance(node, ast.Constant) and isinstance(node.value, str):
                self.add(f"{node.value} in __all__", "import", None, "", binds=[node.value])
                self.exports.append(node.value)

    def read_class(self, statement: ast.ClassDef) -> None:
        body, docstring = self.without_docstring(statement.body)
        head = self.reader().read_all([*statement.bases, *statement.keywords, *getattr(statement, "type_params", [])])
        fields = self.read_decorators(statement, head)
        if statement.bases:
            fields["writes"].append(".__subclasses__")
        if fields["effect"]:
            head.tokens.append(docstring)
        self.add(statement.name, "class", head_lines(statement), head, description=docstring, **fields)

        self.classes.append(statement.name)
        self.read_block(body)
        self.classes.pop()

    def read_decorators(self, statement: ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef, head: Reader) -> Any:
        head.read_all(statement.decorator_list, called=True)
        chains = [chain_of(decorator) for decorator in statement.decorator_list]
        unknown = [chain for chain in chains if PLAIN_DECORATORS.isdisjoint(chain)]
        binds = [statement.name]
        # A test's trace has the names of its fixtures, so only one that no test asks for by this name can surprise.
        if any(map(is_plain_fixture, statement.decorator_list)):
            unknown = [chain for chain in unknown if chain[-1] != "fixture"]
            binds.append(f"fixture {statement.name}")
        # A decorator such as app.route registers what it is given with its object.
        writes = {name for chain in unknown if len(chain) > 1 for name in written_names(chain[:-1], self.imports)}
        return {"binds": binds, "writes": sorted(writes), "effect": "loaders" if unknown else ""}

    def read_function(self, statement: ast.FunctionDef | ast.AsyncFunctionDef) -> None:
        name = statement.name
        arguments = statement.args
        parameters = [*arguments.posonlyargs, *arguments.args, *arguments.kwonlyargs, arguments.vararg, arguments.kwarg]
        statements, docstring = self.without_docstring(statement.body)
        body = self.reader()
        if self.classes and parameters[0] and parameters[0].arg in ("self", "cls"):
            body.receiver = parameters[0].arg
        body.read_all([*arguments.defaults, *arguments.kw_defaults, *statements])
        body.stored.update(parameter.arg for parameter in parameters if parameter)
        signature = [parameter.arg if parameter else "" for parameter in parameters]
        signature += [str(len(part)) for part in (arguments.posonlyargs, arguments.args, arguments.defaults)]
        signature += [str(default is None) for default in arguments.kw_defaults]
        signature += [type(statement).__name__, str(body.is_generator)]

        head = self.reader()
        fields = self.read_decorators(statement, head)
        annotations = [statement.returns, *(parameter.annotation for parameter in parameters if parameter)]
        described = [*annotations, *arguments.defaults, *arguments.kw_defaults, *getattr(statement, "type_params", [])]
        description = digest_of([docstring, self.reader().read_all(described).digest()])
        is_special = bool(self.classes) and name.startswith("__") and name.endswith("__")
        # An unknown decorator may read all that describes the function.
        if fields["effect"]:
            head.read_all(described).tokens.append(docstring)
        else:
            head.mentions |= self.annotation_mentions(annotations)
        if fields["effect"] or is_special:
            head.tokens += signature
        if not self.classes and HOOK_NAME.match(name):
            fields["effect"] = "loaders"
        # Nobody calls a special method by its name.
        if is_special:
            fields["binds"] = []
        decorators = {part for decorator in statement.decorator_list for part in chain_of(decorator)}
        decorators |= {last_part(self.imports.members.get(decorator, "")) for decorator in decorators}
        fields["is_property"] = bool(decorators & {"property", "cached_property", "setter"})
        fields["description"] = description
        kind = "test" if name.startswith("test") else "declaration"
        self.add(name, kind, head_lines(statement), head, signature=digest_of(signature), **fields)

        state = StateReader(statement, body, self.classes[-1:], self.variables).describe(decorators)
        body.mentions -= {local + suffix for local in self.locals_of(statement, body) for suffix in ("", "()", "&")}
        lines = (head_lines(statement)[0], lines_of(statement)[1])
        # A metaclass's constructor is given the class's name, its bases and its members.
        has_bases = any(parameter and "bases" in parameter.arg for parameter in parameters)
        is_of_metaclass = has_bases or (bool(self.classes) and "meta" in self.classes[-1].lower())
        state["makes_classes"] = name in ("__init_subclass__", "__set_name__") or is_of_metaclass
        self.add(name, "function", lines, body, is_constructor=name in CONSTRUCTORS, **state)

    def annotation_mentions(self, annotations: list[ast.expr | None]) -> set[str]:
        reader = self.reader()
        reader.read_annotations(annotations)
        return reader.mentions

    def locals_of(self, function: ast.FunctionDef | ast.AsyncFunctionDef, body: Reader) -> set[str]:
        """Returns names that surely are the function's own, and so no mention of the file's."""
        defaults = self.reader().read_all([*function.args.defaults, *function.args.kw_defaults]).mentions
        names = {parameter.arg for parameter in [*function.args.args, *function.args.kwonlyargs]}
        return names - defaults


def is_empty_container(value: ast.AST | None) -> bool:
    if isinstance(value, ast.Call):
        name = chain_of(value)[-1]
        return name == "defaultdict" or (not value.args and not value.keywords and bool(CONTAINER_NAME.search(name)))
    return (isinstance(value, ast.Dict) and not value.keys) or (isinstance(value, ast.List) and not value.elts)


def is_plain_fixture(decorator: ast.expr) -> bool:
    keywords = {keyword.arg for keyword in getattr(decorator, "keywords", [])}
    return chain_of(decorator)[-1] == "fixture" and keywords <= {"scope", "params", "ids"}


def parameters_and_loop_variables(statement: ast.stmt) -> set[str]:
    """Returns the names that a statement sets only for its lambdas and comprehensions."""
    names = set()
    for node in ast.walk(statement):
        if isinstance(node, ast.arg):
            names.add(node.arg)
        elif isinstance(node, ast.comprehension):
            names.update(part.id for part in ast.walk(node.target) if isinstance(part, ast.Name))
    targets = getattr(statement, "targets", [getattr(statement, "target", statement)])
    return names - {target.id for target in targets if isinstance(target, ast.Name)}


def is_text(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)


def has_definitions(statement: ast.stmt) -> bool:
    return any(isinstance(node, (*FUNCTIONS, ast.ClassDef)) for node in ast.walk(statement))


def lines_of(node: ast.stmt | ast.expr) -> tuple[int, int]:
    return node.lineno, node.end_lineno or node.lineno


def head_lines(statement: ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef) -> tuple[int, int]:
    """Returns the lines from the first decorator up to the body."""
    first = min([statement.lineno, *(decorator.lineno for decorator in statement.decorator_list)])
    inner = statement.body[0]
    body_line = min([inner.lineno, *(decorator.lineno for decorator in getattr(inner, "decorator_list", []))])
    return first, max(statement.lineno, body_line - 1)
