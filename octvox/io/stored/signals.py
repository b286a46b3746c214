"""Keeping Ctrl-C and its like out of code that would not survive them."""

import contextlib
import signal
import threading
from collections.abc import Callable, Iterator
from typing import Any


class Gate:
    def __init__(self, handlers: dict[int, Any]) -> None:
        self._handlers = handlers
        self._waiting: list[tuple[int, Any]] = []
        self._is_open = False

    def open_during[T](self, work: Callable[[], T]) -> T:
        try:
            self._let_through()
            return work()
        finally:
            self._is_open = False

    def handle(self, number: int, frame: Any) -> None:
        self._waiting.append((number, frame))
        if self._is_open:
            self._let_through()

    def _let_through(self) -> None:
        self._is_open = False  # It stays shut if a handler raises.
        while self._waiting:
            number, frame = self._waiting.pop(0)
            self._handlers[number](number, frame)
        self._is_open = True


@contextlib.contextmanager
def signals_held() -> Iterator[Gate]:
    """Python's signal handlers run only while the gate is open, or else at the end."""
    is_main = threading.current_thread() is threading.main_thread()  # No other runs them.
    handlers: dict[int, Any] = {n: signal.getsignal(n) for n in signal.valid_signals() if is_main}
    handlers = {number: handler for number, handler in handlers.items() if callable(handler)}
    gate = Gate(handlers)
    with contextlib.ExitStack() as stack:
        stack.callback(gate._let_through)
        for number, handler in handlers.items():
            stack.callback(signal.signal, number, handler)
            signal.signal(number, gate.handle)
        yield gate
