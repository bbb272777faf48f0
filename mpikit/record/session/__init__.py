"""The ranks of %%px cells, whose variables last from cell to cell."""
