"""The few functions that a script gets in place of what mpikit does for a cell.

Each is written only into a script that calls it. They import what they need themselves, because the
cell may use any global name.
"""

import re

STORED_MARK = "# Stored value"

_HELPERS = {
    "_stored": f'''
def _stored(number, description):
    """Read a value from the end of this file, where it is kept as compressed bytes."""
    import base64, io, pickle, re, zlib
    import numpy

    with open(__file__, encoding="utf-8") as file:
        lines = re.search(rf"\\n{STORED_MARK} {{number}}\\n([^=]*)= end", file.read())[1]
    data = zlib.decompress(base64.b64decode(lines + "=="))
    if data.startswith(b"\\x93NUMPY"):
        return numpy.load(io.BytesIO(data))

    class Unpickler(pickle.Unpickler):
        def persistent_load(self, variable):
            return globals()[variable]

    return Unpickler(io.BytesIO(data)).load()
''',
    "_hide_output": '''
def _hide_output():
    """Drop what is printed from now on. Return a function that undoes this."""
    import os, sys

    def send_output_to(descriptor):
        sys.stdout.flush()
        os.dup2(descriptor, 1)
        os.close(descriptor)

    usual = os.dup(1)
    send_output_to(os.open(os.devnull, os.O_WRONLY))
    return lambda: send_output_to(usual)
''',
    "_show": '''
def _show(value):
    """Print the value that ends a cell."""
    first = value[0] if isinstance(value, list) and value else value
    if value is not None and not type(first).__module__.startswith("matplotlib"):
        print(repr(value))
''',
    "display": '''
def display(*values, **options):
    """Print what a notebook would show."""
    import types

    for value in values:
        print(repr(value))
    if options.get("display_id"):
        return types.SimpleNamespace(display=display, update=display)
''',
    "_save_figures": '''
def _save_figures(saved=[]):
    """Save pyplot's open figures as files, since a job has no screen."""
    import pathlib, sys
    from matplotlib import pyplot
    from mpi4py import MPI

    for number in pyplot.get_fignums():
        name = f"{pathlib.Path(__file__).stem}-rank{MPI.COMM_WORLD.rank}-{len(saved) + 1}.png"
        pyplot.figure(number).savefig(name, bbox_inches="tight")
        saved.append(name)
        print("Saved", name, file=sys.stderr)
    pyplot.close("all")
''',
    "_start_timing": '''
def _start_timing():
    """Start a stopwatch. Return a function that prints its times."""
    import time

    processor = time.process_time()
    wall = time.perf_counter()
    return lambda: print(
        f"CPU times: total: {time.process_time() - processor:.3g} s\\n"
        f"Wall time: {time.perf_counter() - wall:.3g} s"
    )
''',
    "_timeit": '''
def _timeit(loops, runs):
    """Time the body of a `for` loop over this. All ranks repeat it equally often."""
    import statistics, time

    seconds = []
    for _ in range(runs):
        start = time.perf_counter()
        yield from range(loops)
        seconds.append((time.perf_counter() - start) / loops)
    print(
        f"{statistics.mean(seconds):.3g} s ± {statistics.pstdev(seconds):.3g} s per loop"
        f" (mean ± std. dev. of {runs} runs, {loops} loops each)"
    )
''',
    "_shell": r'''
def _shell(command, capture=False):
    """Run a shell command, with Python's values for {expression} and $name if all of them exist."""
    import contextlib, re, subprocess, sys

    names = globals() | dict(sys._getframe(1).f_locals)

    def expand(match):
        return match[0][0] if match[1] else str(eval(match[2] or match[3], names))

    with contextlib.suppress(Exception):
        command = re.sub(r"(\{\{|\}\}|\$\$)|\{([^{}]+)\}|\$(\w+)", expand, command)
    if capture:
        return subprocess.getoutput(command).splitlines()
    sys.stdout.flush()
    subprocess.run(command, shell=True)
''',
}


def needed_by(text: str, with_display: bool) -> list[str]:
    """Return the helpers that a text names. It may have a `display` of its own."""
    return [
        source.strip()
        for name, source in _HELPERS.items()
        if (with_display or name != "display") and re.search(rf"(?<![\w.]){name}[(,)]", text)
    ]
