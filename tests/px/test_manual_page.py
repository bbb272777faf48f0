"""The examples of docs/px.md run as they are printed."""

import re
from pathlib import Path

import pytest

PAGE = Path(__file__).parents[2] / "docs" / "px.md"


@pytest.mark.mpi
def test_the_start_up_cell_and_the_cells_after_it_run(cell):
    examples = re.findall(r"^```python\n(.*?)^```", PAGE.read_text(encoding="utf-8"), re.M | re.S)
    shown = [cell(source) for source in examples]
    assert [each.error for each in shown] == [None] * 4
    assert "Still open" in shown[1].text
    assert "[30, 0, 10, 20]" in shown[-1].text
