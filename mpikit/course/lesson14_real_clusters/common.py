"""The expected value of a result that a rule judges: any one number."""

from numbers import Real

import numpy as np

from mpikit.exercises import Satisfies


def _is_number(value: object) -> bool:
    array = np.asarray(value)
    return array.size == 1 and isinstance(array.item(), Real)


ONE_NUMBER = Satisfies(_is_number, "one number")
