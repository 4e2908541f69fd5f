"""Loads the plug-in's modules under a name that is no file's, so that coverage.py does not take them for a project."""

from __future__ import annotations

import json
import os
import sys
import types

FOLDER = os.path.dirname(os.path.abspath(__file__))
with open(os.path.join(FOLDER, "selection.json"), encoding="utf-8") as selection_file:
    SELECTION = json.load(selection_file)


def load(name: str) -> types.ModuleType:
    with open(os.path.join(FOLDER, name + ".py"), encoding="utf-8") as source:
        code = compile(source.read(), "<cisave>", "exec")
    module = types.ModuleType(name)
    vars(module).update(FOLDER=FOLDER, SELECTION=SELECTION)
    sys.modules[name] = module
    exec(code, vars(module))
    return module


if SELECTION["trace"]:
    for part in ("tracer", "libraries", "inputs", "variables", "classes", "shared", "tracing"):
        load("cisave_" + part)
pytest_configure = load("cisave_plugin").pytest_configure

# Under `coverage run`, this file has been measured already. It will be gone by the time of the report, which would then
# fail. coverage.py has no public way to forget a file, so its private data is changed, if that has the expected form.
collector_module = sys.modules.get("coverage.collector")
collector_class = getattr(collector_module, "Collector", None)
for collector in getattr(collector_class, "_collectors", []):
    lines_by_file = getattr(collector, "data", {})
    lines_by_file.pop(os.path.realpath(__file__), None)
