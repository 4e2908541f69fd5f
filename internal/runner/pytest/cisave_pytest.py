"""Loads cisave's plug-in under a name that is no file's, so that coverage.py does not measure it as the project's."""

from __future__ import annotations

import os
import sys
from typing import Any

folder = os.path.dirname(os.path.abspath(__file__))
plugin: dict[str, Any] = {"__name__": __name__, "FOLDER": folder}
with open(os.path.join(folder, "pytest_plugin.py"), encoding="utf-8") as source:
    exec(compile(source.read(), "<cisave>", "exec"), plugin)
pytest_configure = plugin["pytest_configure"]

# Under `coverage run`, this file has been measured already. It will be gone by the time of the report, which
# would then fail, and coverage.py has no public way to forget a file.
collector_class = getattr(sys.modules.get("coverage.collector"), "Collector", None)
for collector in getattr(collector_class, "_collectors", []):
    getattr(collector, "data", {}).pop(os.path.realpath(__file__), None)
