"""Is the program that parses files for cisave. It reads the parser's modules and the files as JSON, and prints JSON."""

import binascii
import gc
import json
import sys
import types

# A syntax tree has very many objects and no cycles, so looking for garbage would take much of the time.
gc.disable()
sys.setrecursionlimit(5000)
request = json.load(sys.stdin.buffer)

for name, source in request["modules"]:
    sys.modules[name] = types.ModuleType(name)
    exec(source, vars(sys.modules[name]))

sources = {}
for path, content in request["contents"].items():
    parsed = sys.modules["cisave_definitions"].parse(path, binascii.a2b_base64(content or ""))
    if parsed is not None:
        sources[path] = parsed
sys.stdout.write(json.dumps(sources))
