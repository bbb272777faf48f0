"""What a bare `import mpikit` gives."""

import importlib
import pkgutil
import re
import subprocess
import sys
from pathlib import Path

import pytest

import mpikit

ROOT = Path(__file__).parents[1]
# What the lessons' own code imports. Learners keep their copies, so these names must stay.
IN_LESSONS = {
    "mpikit.cluster.cores": "cpu_quota usable_cores",
    "mpikit.cluster.mpi": "ONE_MACHINE ONE_THREAD search_path",
    "mpikit.observer": "Observer",
    "mpikit.trace.clocks": "model_time steps",
}


def in_new_python(code):
    return subprocess.check_output([sys.executable, "-c", f"import mpikit\n{code}"], text=True)


def test_every_dotted_name_in_the_manual_and_the_lessons_is_there():
    pages = [ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("notebooks/*.ipynb")]
    text = "\n".join(page.read_text(encoding="utf-8") for page in pages)
    names = set(re.findall(r"(?<![\w/-])mpikit(?:\.\w+)+", text))
    assert {"mpikit.cluster", "mpikit.trace.clocks.model_time"} <= names
    # The longest first, since a short name's module may import a longer one's.
    in_new_python("\n".join(sorted(names, key=len, reverse=True)))


def test_importing_loads_nothing_more():
    loaded = in_new_python("import sys; print(*(m for m in sys.modules if 'mpikit.' in m))")
    assert loaded.split() == []


def test_other_names_are_plain_attribute_errors():
    for name in ("nothing", "no.such", "", "_repr_html_"):
        assert not hasattr(mpikit, name)


@pytest.mark.parametrize("module", IN_LESSONS)
def test_what_learners_copies_of_the_lessons_import_is_there(module):
    assert set(IN_LESSONS[module].split()) <= set(vars(importlib.import_module(module)))


def test_only_the_rank_side_initialises_mpi():
    found = pkgutil.walk_packages(mpikit.__path__, "mpikit.")
    kernel_side = [each.name for each in found if not each.name.startswith("mpikit.record")]
    code = f"import sys, {', '.join(kernel_side)}; print('mpi4py.MPI' in sys.modules)"
    assert in_new_python(code) == "False\n"
