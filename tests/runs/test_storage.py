import json
import pickle
import random
import shutil
from pathlib import Path

import numpy as np
import pytest

import mpikit
from mpikit.errors import BadInput
from mpikit.views.exports.page import html
from mpikit.views.finding_cards import cards
from mpikit.views.scene import ViewSettings, scene_of
from mpikit.views.scripts import content
from mpikit.views.text import timeline

STORED = Path(__file__).parents[1] / "stored"


def summary(run):
    trace = run.trace
    return (
        run.findings,
        run.stdout,
        [(c.rank, c.name, c.line, c.start, c.end) for c in trace.calls],
        [(m.source, m.dest, m.tag, m.nbytes, m.comm) for m in trace.messages],
        [(c.name, c.ranks, c.root) for c in trace.collectives],
    )


@pytest.mark.mpi
def test_a_saved_run_comes_back_whole(tmp_path):
    def program(comm):
        print("é\x00", comm.allgather(comm.rank))
        comm.send(0, 1 - comm.rank)
        comm.recv()
        return {"array": np.arange(2), "other": range(3)}

    run = mpikit.run(program, 2)
    run.save(tmp_path / "un été.json")
    loaded = mpikit.load(tmp_path / "un été.json")
    assert summary(loaded) == summary(run)
    assert loaded.results == [{"array": [0, 1], "other": "range(0, 3)"}] * 2
    document = json.loads((tmp_path / "un été.json").read_bytes())
    assert (document["ok"], document["findings"][0]["kind"]) == (False, "needs-buffering")
    assert [path.name for path in tmp_path.iterdir()] == ["un été.json"]


@pytest.mark.parametrize("name", ["run-1.json", "logs-1"])
def test_what_version_1_stored_still_opens(name):
    run = mpikit.load(STORED / name)
    assert [(f.kind, f.ranks) for f in run.errors] == [("type-mismatch", (0, 1))]
    assert [c.name for c in run.trace.collectives] == ["Dup", "allgather"]
    assert [(m.source, m.dest, m.tag, m.nbytes) for m in run.trace.messages] == [(0, 1, 3, 16)]


@pytest.mark.parametrize("name", ["run-1-windows.json", "logs-1-windows"])
def test_a_run_with_windows_that_version_1_stored_still_opens(name):
    run = mpikit.load(STORED / name)
    assert run.findings == []
    assert [call.name for call in run.trace.lanes[0].calls][:10] == [
        *("Win.Create", "Fence", "Put", "Fence", "Lock", "Get", "Unlock", "Win.Free"),
        *("irecv", "send"),
    ]
    assert sorted((m.source, m.dest) for m in run.trace.messages) == [(0, 1), (1, 0)]
    assert "Put" in html(run)


def test_a_run_can_be_pickled():
    run = mpikit.load(STORED / "run-1.json")
    assert summary(pickle.loads(pickle.dumps(run))) == summary(run)


def test_a_bom_and_crlf_change_nothing(tmp_path):
    text = json.dumps(json.loads((STORED / "run-1.json").read_bytes()), indent=1)
    (tmp_path / "run.json").write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert summary(mpikit.load(tmp_path / "run.json")) == summary(
        mpikit.load(STORED / "run-1.json")
    )


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"", "damaged"),
        (b"\x80\x04pickle", "damaged"),
        (b'{"format": "other", "version": 1}', "format is 'other'"),
        (b'{"format": "mpikit-run", "version": 99}', "Upgrade mpikit"),
        (b'{"format": "mpikit-run", "version": 1}', "missing required field"),
    ],
)
def test_a_damaged_or_newer_file_gets_a_clear_error(tmp_path, content, words):
    (tmp_path / "run.json").write_bytes(content)
    with pytest.raises(BadInput, match=words):
        mpikit.load(tmp_path / "run.json")


def test_saving_to_a_missing_folder_says_so(tmp_path):
    with pytest.raises(BadInput, match="Cannot write"):
        mpikit.load(STORED / "run-1.json").save(tmp_path / "absent" / "run.json")


@pytest.mark.parametrize(("name", "part"), [("run-1.json", ""), ("logs-1", "1.log")])
def test_random_damage_gives_a_run_that_can_be_drawn_or_a_clear_error(tmp_path, name, part):
    shutil.copytree(STORED, tmp_path, dirs_exist_ok=True)
    victim = tmp_path / name / part
    whole = victim.read_bytes()
    digits = [i for i, byte in enumerate(whole) if byte < 10 or chr(byte).isdigit()]
    rng = random.Random(1)
    tries = 200
    refused = 0
    for _ in range(tries):
        data = bytearray(whole)
        for at in rng.sample(digits, 2):
            data[at] = rng.choice(b"0123456789-" if not part else [0, 1, 2, 7, 100, 255])
        victim.write_bytes(data)
        try:
            assert timeline(mpikit.load(tmp_path / name).trace)
        except BadInput:
            refused += 1
    assert 0 < refused < tries


def places(node):
    """Every (list or dict, index or key) within the document."""
    if isinstance(node, list | dict):
        for key in range(len(node)) if isinstance(node, list) else node:
            yield node, key
            yield from places(node[key])


def test_any_one_wrong_value_gives_a_run_that_can_be_drawn_or_a_clear_error(tmp_path):
    document = json.loads((STORED / "run-1.json").read_bytes())
    document["findings"][0]["waits_for"] = [[0, 1]]
    wrong = {int: [-3, 2**62], float: [-1e308], str: [""], list: [[]]}
    opened = []
    for node, key in list(places(document)):
        right = node[key]
        for node[key] in wrong.get(type(right), []):
            (tmp_path / "run.json").write_text(json.dumps(document))
            try:
                run = mpikit.load(tmp_path / "run.json")
                opened.append(bool(content([scene_of(run, ViewSettings())], ViewSettings())))
                cards(run.findings)
            except BadInput:
                opened.append(False)
        node[key] = right
    assert 0 < sum(opened) < len(opened)
