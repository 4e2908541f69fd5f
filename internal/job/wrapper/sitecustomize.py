"""Hands pytest over to cisave. Python loads this into each process of a wrapper."""

from __future__ import annotations

import os
import sys
from typing import Any

FOLDER = os.path.dirname(__file__)


def names(words: list[str], programs: tuple[str, ...]) -> bool:
    """Reports whether Python's arguments start one of some programs, as a script or as a module."""
    script = next((word for word in words if not word.startswith("-")), "")
    modules = [word for before, word in zip(words, words[1:]) if before == "-m"]
    return any(os.path.basename(word) in programs for word in [script, *modules])


def reach_through_tox() -> None:
    """Adds this hook to the variables of each process that tox starts, since tox passes on only those that it knows."""
    import subprocess

    start: Any = subprocess.Popen.__init__

    def start_with_hook(*args: Any, **options: Any) -> None:
        variables = options.get("env")
        if variables is not None and FOLDER not in variables.get("PYTHONPATH", ""):
            folders = filter(None, [FOLDER, variables.get("PYTHONPATH")])
            options["env"] = {**variables, "PYTHONPATH": os.pathsep.join(folders)}
        start(*args, **options)

    subprocess.Popen.__init__ = start_with_hook  # type: ignore[method-assign]


def load_hidden_module() -> None:
    """Loads the module of the same name that Python would have loaded without this one."""
    sys.path[:] = [folder for folder in sys.path if folder != FOLDER]
    own = sys.modules.pop(__name__)
    try:
        __import__(__name__)
    except ImportError:
        sys.modules[__name__] = own


# Before 3.10, Python does not tell its own arguments.
arguments: list[str] = getattr(sys, "orig_argv", [])[1:]
if names(arguments, ("pytest", "py.test")):
    with open(os.path.join(FOLDER, "inner.txt"), encoding="utf-8") as file:
        inner = file.read().split("\0")
    os.execv(inner[0], [*inner, sys.executable, *arguments])
if names(arguments, ("tox",)):
    reach_through_tox()
load_hidden_module()
