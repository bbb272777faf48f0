"""Put the variables of a killed rank into a new one."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

from mpikit.record.session.variables import file, isolation, modules, process, reasons
from mpikit.record.session.variables.pickles import Loader
from mpikit.trace.garbage import collector_paused

_PATIENCE_SECONDS = 10.0  # for any variable; a large pickle gets more
_SLOWEST_BYTES_PER_SECOND = 10**6


def restore(namespace: dict[str, Any], path: Path) -> dict[str, str]:
    """Put the saved variables into the namespace. Return why each of the others is not back.

    Every rank must call this, in its main thread, even one that has no file.
    """
    header, position = file.read_header(path)
    if header.surroundings:
        header.surroundings.enter()
    with collector_paused():
        # A module may communicate as it is imported, which is safe only if all ranks import it.
        modules.import_each(modules.of_all_ranks(header.modules))
        lost = dict.fromkeys(header.names, reasons.NOT_REACHED)
        with isolation.refusing_to_communicate(_is_main_thread):
            modules.import_each(header.modules)
            if position:
                with suppress(OSError), path.open("rb") as opened:
                    _load_all(namespace, opened, position, lost)
    return lost


def _is_main_thread() -> bool:
    return threading.current_thread() is threading.main_thread()


def _load_all(
    namespace: dict[str, Any], opened: BinaryIO, position: int, lost: dict[str, str]
) -> None:
    """Load each entry. Take its names out of `lost`, or give them their reason there."""
    loader = Loader(namespace, opened)
    settings = {}
    for entry in file.read_entries(opened, position):
        try:
            value = _load(loader, entry)
        except reasons.FAILURES as error:
            lost.update((name, reasons.for_loading(error)) for name in entry.names if name in lost)
            continue
        for name in entry.names:
            if name in lost:
                namespace[name] = value
                del lost[name]
            else:
                settings[name] = value
    for name, value in settings.items():
        with suppress(*reasons.FAILURES):
            process.SETTINGS[name].write(value)


def _load(loader: Loader, entry: file.Entry) -> Any:
    if entry.reason:
        raise reasons.Lost(entry.reason)
    with _time_limit(_PATIENCE_SECONDS + entry.pickle_size / _SLOWEST_BYTES_PER_SECOND):
        return loader.load(entry)


@contextmanager
def _time_limit(seconds: float) -> Iterator[None]:
    def give_up(number: int, frame: object) -> None:
        raise reasons.Lost(reasons.TOO_SLOW_TO_LOAD)

    previous = signal.signal(signal.SIGALRM, give_up)
    signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous or signal.SIG_DFL)
