"""What a bare `import mpikit` gives."""

import re
import subprocess
import sys
from pathlib import Path

import mpikit

ROOT = Path(__file__).parents[1]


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
