"""Each example in docs/findings.md gives the finding under which it stands."""

import re
from pathlib import Path

import pytest

import mpikit
from mpikit.diagnose.finding import KINDS

PAGE = (Path(__file__).parents[1] / "docs" / "findings.md").read_text(encoding="utf-8")
EXAMPLES = dict(re.findall(r"^### (\S+)\n\n```python\n(.*?)```", PAGE, re.MULTILINE | re.DOTALL))


@pytest.mark.mpi
@pytest.mark.parametrize("kind", KINDS)
def test_the_example_gives_its_finding(kind):
    run = mpikit.run(EXAMPLES[kind], 2, timeout=0.5 if kind == "timeout" else 60)
    assert [finding.kind for finding in run.findings] == [kind]
