import io
import os
from collections import Counter, defaultdict

import cloudpickle
import numpy as np
import pytest

from mpikit.exercises.plain_data import foreign_type, load_outputs
from mpikit.exercises.values import brief


class Agreeable:
    def __eq__(self, other):
        return True


class Array(np.ndarray):
    pass


def travel(value):
    return load_outputs(["x"], io.BytesIO(cloudpickle.dumps((None, {"x": value}))))[1]["x"]


def test_plain_data_comes_back_unchanged():
    data = [np.arange(6.0)[::2], np.eye(2), np.int32(3), 1j, range(2), {1}, Counter("aa"), b"x"]
    data += [defaultdict(list, a=[1]), np.array([None, 1]), np.bool_(True), ...]
    assert foreign_type(travel(data)) is None
    assert repr(travel(data)) == repr(data)


@pytest.mark.parametrize("carry", [travel, lambda value: value])
@pytest.mark.parametrize(
    "value",
    [Agreeable(), [{"a": Agreeable()}], np.array([Agreeable()]), np.ones(2).view(Array), id],
)
def test_an_object_that_could_claim_to_be_equal_is_refused(carry, value):
    assert foreign_type(carry(value))


def test_a_refused_object_is_shown_by_its_type():
    assert brief(travel([1, object()])) == "[1, <object>]"


def test_reading_an_output_runs_none_of_its_code(tmp_path):
    class Eager:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "made"),)

    assert foreign_type(travel(Eager()))
    assert not (tmp_path / "made").exists()


def test_a_list_that_holds_itself_is_refused():
    loop = []
    loop += [loop, loop]
    assert "without end" in foreign_type(loop)
