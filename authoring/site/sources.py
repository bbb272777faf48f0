"""Lay out Sphinx's sources as the repository is laid out, so that links between them work."""

import json
import re
import shutil
from collections.abc import Iterable
from pathlib import Path

import nbformat

from authoring import NOTEBOOKS, ROOT
from authoring.site import pages
from authoring.site.execution import Executed
from mpikit.cli import course_copy
from mpikit.views import scripts

EXTRA = "_extra"  # Sphinx copies this folder's contents to the top of the site
_HERE = Path(__file__).parent
_ABOUT = [
    "README.md",
    "CHANGELOG.md",
    "CONTRIBUTING.md",
    "tests/cases/README.md",
    "benchmarks/README.md",
]


def lay_out(source: Path, lessons: dict[str, Executed]) -> None:
    """Fill a new folder with the manual, the executed lessons and the timelines' scripts."""
    shutil.copytree(ROOT / "docs", source / "docs")
    for name in [*_ABOUT, "LICENSE"]:
        _write(source / name, (ROOT / name).read_text("utf-8"))
    course_copy.update(source / "notebooks")
    for name, (notebook, boards) in lessons.items():
        pages.adapt(notebook)
        nbformat.write(notebook, source / "notebooks" / f"{name}.ipynb")
        outputs = json.dumps([cell.get("outputs") for cell in notebook.cells])
        for module in re.findall(r"\]\(([\w/]+\.py)\)", outputs):  # MyST-NB leaves these links
            _write(source / EXTRA / "notebooks" / module, (NOTEBOOKS / module).read_text("utf-8"))
        data = pages.with_links_to_pages(json.dumps(boards))
        _write(source / EXTRA / "boards" / f"{name}.js", f"globalThis.mpikitPage = {data};\n")

    # The module goes inside an ordinary script: a page with no server cannot load a module's file.
    module = json.dumps(scripts.script("notebook.js"))
    script = f'import(URL.createObjectURL(new Blob([{module}], {{ type: "text/javascript" }})));\n'
    _write(source / EXTRA / "mpikit.js", script)
    _write(source / EXTRA / "mpikit.css", scripts.styles())
    _write(source / "index.md", _front_page(lessons))


def _front_page(lessons: Iterable[str]) -> str:
    """Return the first page, with the lists that make the site's menu."""
    numbered = [name for name in lessons if name[0].isdigit()]
    projects = [name for name in lessons if name.startswith("project")]
    readme = (ROOT / "README.md").read_text("utf-8")
    menus = {
        "Lessons": [f"notebooks/{name}" for name in ("index", *numbered, "review", "glossary")],
        "Projects": [f"notebooks/{name}" for name in projects],
        "Manual": re.findall(r"^\| \[[^]]*\]\((docs/\w+)\.md\)", readme, re.MULTILINE),
        "About": _ABOUT,
    }
    page = (_HERE / "front_page.md").read_text("utf-8")
    for caption, entries in menus.items():
        page += "\n".join(["\n```{toctree}", ":hidden:", f":caption: {caption}", *entries, "```\n"])
    return page


def _write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
