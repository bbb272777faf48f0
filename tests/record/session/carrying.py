"""Run cells on ranks and save their variables, or restore those and run further cells.

python carrying.py save|restore FOLDER

FOLDER/cases.json has the two cells of each case. Each case has a `__main__` and a file of its own.
"""

import contextvars
import json
import linecache
import os
import sys
import threading
import traceback
from pathlib import Path
from types import ModuleType

from mpi4py import MPI

from mpikit.record import wrappers
from mpikit.record.internals.cpython import patched
from mpikit.record.session import variables
from mpikit.record.session.variables import reasons, restoring, saving

SMALL_LIMIT = 10_000_000


def new_namespace():
    sys.modules["__main__"] = ModuleType("__main__")
    return vars(sys.modules["__main__"])


def run_cell(text, filename, namespace):
    linecache.cache[filename] = (len(text), None, text.splitlines(keepends=True), filename)
    exec(compile(text, filename, "exec"), namespace)


def save(name, case, path):
    namespace = new_namespace()
    run_cell(case["before"], f"<{name}>", namespace)
    names = [name for name in namespace if not name.startswith("_")]
    arguments = (variables.save, namespace, names, path)
    thread = threading.Thread(target=contextvars.copy_context().run, args=arguments)
    thread.start()
    thread.join()
    run_cell(case["meanwhile"], "<meanwhile>", namespace | {"path": path})


def restore(name, case, path):
    namespace = new_namespace()
    lost = variables.restore(namespace, path)
    try:
        run_cell(case["after"], "<after>", namespace)
    except BaseException:
        return {"lost": lost, "error": traceback.format_exc()}
    return {"lost": lost, "error": ""}


def main(step, folder):
    rank = MPI.COMM_WORLD.rank
    cases = json.loads((folder / "cases.json").read_text())
    reasons.MOST_BYTES = SMALL_LIMIT
    saving._PATIENCE_SECONDS = 0.5
    restoring._PATIENCE_SECONDS = 2.0
    act = save if step == "save" else restore
    os.chdir(folder)
    with patched(wrappers._WRAPPERS):
        outcomes = {
            name: act(name, case, folder / f"{name}.{rank}") for name, case in cases.items()
        }
    (folder / f"{step}.{rank}.json").write_text(json.dumps(outcomes))


if __name__ == "__main__":
    this_module = sys.modules["__main__"]  # kept alive
    main(sys.argv[1], Path(sys.argv[2]))
