"""Records which variables of the environment code reads."""

from __future__ import annotations

import os
from os import fsdecode
from types import FrameType
from typing import Any, Iterator, Sequence

from cisave_inputs import Inputs
from cisave_tracer import PROJECT, RUNNER, Node, get_frame, module_of

# These copy the environment only to put it back, or to hand it to another process.
COPIERS = ("unittest.mock", "mock.mock", "subprocess")


class Variables:
    """Wraps the methods of os.environ, since reading a variable raises no audit event."""

    def __init__(self, inputs: Inputs) -> None:
        self.inputs = inputs
        self.tracer = inputs.tracer
        self.at_start = dict(os.environ)
        # This holds each variable that has another value now, with the test that has set it.
        self.writers: dict[str, Node] = {}
        self.reads_to_ignore = 0

    def start(self) -> None:
        environ_class: Any = type(os.environ)
        get_variable = environ_class.__getitem__
        set_variable = environ_class.__setitem__
        delete_variable = environ_class.__delitem__
        iterate = environ_class.__iter__
        notice = self.inputs.notice

        def get_noted(environ: Any, name: Any) -> Any:
            notice(self.on_read, [name], get_frame(1))
            return get_variable(environ, name)

        def set_noted(environ: Any, name: Any, value: Any) -> None:
            set_variable(environ, name, value)
            # pytest sets this three times for each test.
            if name != "PYTEST_CURRENT_TEST":
                notice(self.on_write, [name, value], get_frame(1))

        def delete_noted(environ: Any, name: Any) -> None:
            delete_variable(environ, name)
            self.writers.pop(name, None)

        def iterate_noted(environ: Any) -> Iterator[Any]:
            notice(self.on_iterate, [len(environ)], get_frame(1))
            names: Iterator[Any] = iterate(environ)
            return names

        environ_class.__getitem__ = get_noted
        environ_class.__setitem__ = set_noted
        environ_class.__delitem__ = delete_noted
        environ_class.__iter__ = iterate_noted

    def on_read(self, arguments: Sequence[Any], frame: FrameType) -> None:
        if not isinstance(arguments[0], (str, bytes)):
            return
        name = fsdecode(arguments[0])
        # A variable that is asked for by name has that name in the code, or comes through a method such as get.
        by_name = frame.f_code.co_name in ("get", "__contains__") or name in frame.f_code.co_consts
        if self.reads_to_ignore > 0 and not by_name:
            self.reads_to_ignore -= 1
            return
        asker = self.inputs.asker(frame)
        if asker == RUNNER:
            return
        self.tracer.use(self.tracer.node("variable" if asker == PROJECT else "setting", "", name), frame)
        if self.writers.get(name, self.tracer.scope) is not self.tracer.scope:
            self.inputs.on_read_of_written(self.writers[name])

    def on_write(self, arguments: Sequence[Any], frame: FrameType) -> None:
        name, value = map(fsdecode, arguments)
        self.writers.pop(name, None)
        is_left_by_test = self.tracer.scope.key[0] == "case" and self.inputs.asker(frame) != RUNNER
        if is_left_by_test and value != self.at_start.get(name):
            self.writers[name] = self.tracer.scope

    def on_iterate(self, arguments: Sequence[Any], frame: FrameType) -> None:
        """Code that goes through the environment depends on the whole of it. A trace does not name each variable."""
        self.reads_to_ignore = arguments[0]
        caller: FrameType | None = frame
        while module_of(caller) in ("os", "collections.abc") and caller is not None:
            caller = caller.f_back
        if module_of(caller) not in COPIERS and self.inputs.asker(caller) != RUNNER:
            self.tracer.use(self.tracer.node("variable", "", "*"), frame)
