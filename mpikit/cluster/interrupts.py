"""Keep an interrupt out of code that takes locks.

Python raises KeyboardInterrupt between any two steps, even just after `Event`, `Future` or `Popen`
has taken its lock. That lock is never released, and the next thread to need it waits for ever.
"""

import inspect
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from types import FrameType

_POLL_SECONDS = 0.005


@contextmanager
def deferred() -> Iterator[None]:
    """Hold back SIGINT and SIGTERM until the end of a block, or of a decorated function."""
    handlers = _python_handlers()
    arrived: set[int] = set()
    try:
        with ExitStack() as stack:
            for number, handler in handlers.items():
                stack.callback(signal.signal, number, handler)
                signal.signal(number, lambda caught, _: arrived.add(caught))
            yield
    finally:
        for number in arrived:
            handlers[number](number, inspect.currentframe())


def _python_handlers() -> dict[int, Callable[[int, FrameType | None], object]]:
    """Return, by signal, the handlers that could raise an exception in this thread."""
    if threading.current_thread() is not threading.main_thread():
        return {}
    handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    return {number: handler for number, handler in handlers.items() if callable(handler)}


def wait(event: threading.Event) -> None:
    """Wait for the event without taking its lock, so that an interrupt can do no harm."""
    while not event.is_set():
        time.sleep(_POLL_SECONDS)
