from hypothesis import given
from hypothesis import strategies as st

from mpikit.stamps import Stamp, StampReader, without_stamps

TEXTS = st.lists(st.sampled_from([b"a", b"\n", b"\x1b", b"\x1b[A", b"\x1b]0;title\x07", b"\xff"]))


@given(st.lists(TEXTS.map(b"".join), max_size=4), st.integers(1, 40))
def test_every_byte_keeps_its_stamp_however_the_stream_is_cut(texts, size):
    stamped = [(Stamp(10**18 + number, number), text) for number, text in enumerate(texts)]
    data = b"".join(stamp.encode() + text for stamp, text in stamped)
    reader = StampReader()
    parts = [
        part for at in range(0, len(data), size) for part in reader.split(data[at : at + size])
    ]
    parts.append((reader.latest, reader.held))

    def by_byte(pairs):
        return [(stamp, byte) for stamp, text in pairs for byte in text]

    assert by_byte(parts) == by_byte(stamped)
    assert without_stamps(data) == b"".join(texts)
