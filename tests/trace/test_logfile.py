from time import monotonic

from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from mpikit.trace.events import At, Data, Display, Done, Enter, Leave, Post
from mpikit.trace.log_reader import LogReader
from mpikit.trace.logfile import LogWriter, encode_once


def test_a_reader_follows_a_log_as_it_grows(tmp_path):
    reader = LogReader(tmp_path / "log")
    assert reader.read() == []
    writer = LogWriter(tmp_path / "log")
    events = [*map(At, range(20_000)), Display({"text/plain": "é" * 300_000}), At(1)]
    for event in events[:5]:
        writer.write(event)
    assert reader.read(most=3) == events[:3]
    for event in events[5:]:
        writer.write(event)
    assert reader.read() == events[3:]
    writer.close()


def test_a_log_cut_short_gives_its_whole_events(tmp_path):
    writer = LogWriter(tmp_path / "log")
    writer.write(At(1))
    writer.write(At(2))
    writer.close()
    data = (tmp_path / "log").read_bytes().rstrip(b"\0")
    (tmp_path / "log").write_bytes(data[:-1])
    assert LogReader(tmp_path / "log").read() == [At(1)]


def test_a_log_races_only_while_it_is_long_and_grows_fast(tmp_path):
    writer, reader = LogWriter(tmp_path / "log"), LogReader(tmp_path / "log")

    def races_after(count):
        for line in range(count):
            writer.write(At(line))
        return reader.racing()

    assert not races_after(5000)  # it is short, for all that the reader knows
    reader.read()
    assert [races_after(count) for count in (1, 5000, 0, 200, 2)] == [0, 1, 0, 1, 0]
    assert len(reader.read()) == 5203
    writer.close()


def test_a_stamped_form_reads_as_its_event_with_the_time_of_the_stamp(tmp_path):
    post = Post("send", 0, 1, 203, Data(0, "float64"))
    events = [Enter(0.0, "Send", 203, "all", (post,)), Leave(0.0, None)] * 3000
    writer, start = LogWriter(tmp_path / "log"), monotonic()
    for event in events:
        writer.stamp(encode_once(event))
    writer.close()
    reader = LogReader(tmp_path / "log")
    reader.read()
    read = reader.events
    times = [start, *(event.time for event in read), monotonic()]
    assert times == sorted(times)
    assert [replace(event, time=0.0) for event in read] == events
    assert (len(read.forms), read.calls) == (2, 3000)


def test_an_event_whose_end_arrives_late_is_read_whole_in_the_end(tmp_path):
    """NFS sends a file page by page, so zeros may stand where an event goes on."""
    events = [At(1), Enter(1.1, "Récv", 7, "all", (Post("receive", 0, 3, 9),)), Leave(2.2), At(2)]
    writer = LogWriter(tmp_path / "whole")
    for event in events:
        writer.write(event)
    writer.close()
    whole = (tmp_path / "whole").read_bytes()
    for cut in range(len(whole.rstrip(b"\0"))):
        reader = LogReader(tmp_path / "log")
        for content in (whole[:cut].ljust(len(whole), b"\0"), whole):
            (tmp_path / "log").write_bytes(content)
            reader.read()
        assert list(reader.events) == events


def test_a_log_of_any_length_takes_turns_between_two_files(tmp_path):
    writer = LogWriter(tmp_path / "log", full_size=1)
    reader = LogReader(tmp_path / "log", takes_turns=True)
    events = [Display({"text/plain": f"{i:20000}"}) for i in range(60)]
    for event in events:
        writer.write(event)
        if reader.is_full() or not reader.racing():
            reader.read()
        assert sum(path.stat().st_size for path in tmp_path.iterdir()) < 300_000
    reader.read()
    writer.close()
    assert list(reader.events) == events


def test_a_rank_goes_on_and_loses_nothing_while_nobody_reads_its_full_log(tmp_path):
    writer = LogWriter(tmp_path / "log", full_size=1)
    events = [Display({"text/plain": f"{i:50000}"}) for i in range(4)]
    for event in events:
        writer.write(event)
    writer.close()
    assert LogReader(tmp_path / "log", takes_turns=True).read() == events


NUMBERS = st.sampled_from([-1, 0, 1, 127, 128, 255, 256, 65535, 65536, 2**31 - 1, 2**40])


@settings(max_examples=20)
@given(st.lists(st.tuples(NUMBERS, NUMBERS, st.sampled_from([8, 200])), min_size=1, max_size=12))
def test_repeats_are_read_rightly_whatever_room_their_numbers_take(tmp_path_factory, rounds):
    events = []
    for time, (tag, operation, nbytes) in enumerate(rounds * 12):
        post = Post("receive", 0, 1, tag, Data(nbytes, "pickle"))
        events += [
            Enter(float(time), "recv", 3, "all", (post,), (operation,)),
            Leave(time + 0.5, (Done(operation, 1, tag, nbytes),)),
        ]
    path = tmp_path_factory.mktemp("repeats") / "log"
    writer = LogWriter(path)
    for event in events:
        writer.write(event)
    writer.close()
    reader = LogReader(path)
    reader.read()
    assert (list(reader.events), reader.events.calls) == (events, len(events) // 2)
