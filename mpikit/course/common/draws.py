"""Random inputs for problems."""

from string import ascii_lowercase

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]


def whole_floats(rng: np.random.Generator, *shape: int) -> Floats:
    """Draw whole numbers of three digits, as floats: they are easy to read, and add exactly."""
    return rng.integers(100, 1000, shape).astype(float)


def random_word(rng: np.random.Generator) -> str:
    """Draw a word of five letters."""
    return "".join(rng.choice(list(ascii_lowercase), 5))


def cell_width(rng: np.random.Generator) -> float:
    """Draw the width of a grid's cells. It is never 1, which would hide a missing division."""
    return round(float(rng.uniform(0.2, 0.6)), 2)
