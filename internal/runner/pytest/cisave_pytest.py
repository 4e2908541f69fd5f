"""Loads pytest_plugin.py under a name that is no file's, so that coverage.py does not measure it as project code."""

from __future__ import annotations

import os
import sys
from typing import Any

folder = os.path.dirname(os.path.abspath(__file__))
with open(os.path.join(folder, "pytest_plugin.py"), encoding="utf-8") as source:
    code = compile(source.read(), "<cisave>", "exec")

plugin_globals: dict[str, Any] = {"__name__": __name__, "FOLDER": folder}
exec(code, plugin_globals)
pytest_configure = plugin_globals["pytest_configure"]

# Under `coverage run`, this file has been measured already. It will be gone by the time of the report, which would then
# fail. coverage.py has no public way to forget a file, so its private data is changed, if that has the expected form.
collector_module = sys.modules.get("coverage.collector")
collector_class = getattr(collector_module, "Collector", None)
for collector in getattr(collector_class, "_collectors", []):
    lines_by_file = getattr(collector, "data", {})
    lines_by_file.pop(os.path.realpath(__file__), None)
