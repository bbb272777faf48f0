"""Keep an interrupt out of code that takes locks.

Python raises KeyboardInterrupt between any two steps, even just after `Event`, `Future` or `Popen`
has taken its lock. That lock is never released, and the next thread to need it waits for ever.
"""

import inspect
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager


@contextmanager
def put_off() -> Iterator[None]:
    """An interrupt that comes within takes effect at the end."""
    came: set[int] = set()
    on_main = threading.current_thread() is threading.main_thread()  # no other is interrupted
    before = {n: signal.getsignal(n) for n in (signal.SIGINT, signal.SIGTERM) if on_main}
    handlers = {number: handler for number, handler in before.items() if callable(handler)}
    try:
        with ExitStack() as stack:
            for number, handler in handlers.items():
                stack.callback(signal.signal, number, handler)
                signal.signal(number, lambda arrived, _: came.add(arrived))
            yield
    finally:
        for arrived in came:
            handlers[signal.Signals(arrived)](arrived, inspect.currentframe())


def wait(event: threading.Event) -> None:
    """Like `event.wait()`, but an interrupt can end it at any moment: it takes no lock."""
    while not event.is_set():
        time.sleep(0.005)
