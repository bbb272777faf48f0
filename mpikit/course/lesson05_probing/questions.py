"""The questions that lesson 05 asks with `mpikit.predict`."""

from mpikit.questions import Choice, Question

PROBE_COUNT = Question(
    "probe_count",
    "Rank 0 sends five `float64` numbers. What does rank 1 print?",
    (
        Choice("5", "MPI does not know the type unless you name it: `Get_count(MPI.DOUBLE)`."),
        Choice("40", "With no datatype, `Get_count` counts bytes: 5 times 8.", right=True),
        Choice("0", "Nothing has been received, but the size comes with the envelope."),
    ),
    code="comm.Probe(source=0, status=status)\nprint(status.Get_count())",
)

PROBE_TWICE = Question(
    "probe_twice",
    "Rank 0 has sent a message with tag 1, then one with tag 2. Rank 1 calls"
    " `Probe(source=0, tag=MPI.ANY_TAG)` twice in a row. Which tags does it see?",
    (
        Choice("1, then 2", "Two receives would. A probe leaves the message where it is."),
        Choice("1, then either", "Messages from one sender do not overtake, for probes either."),
        Choice("1, then 1", "The first message is first in line until it is received.", right=True),
    ),
)

PROBE_AFTER_IRECV = Question(
    "probe_after_irecv",
    "The same two messages. This time rank 1 posts a receive first, and does not wait for it yet."
    " Which tag does the probe see?",
    (
        Choice("2", "The `irecv` is ahead in line, and matches the first message.", right=True),
        Choice("1", "Matching does not wait for `wait`: a posted receive takes its message."),
        Choice(
            "1 or 2, depending on when the messages arrive",
            "Early or late, the first message goes to the receive that was posted before the"
            " probe.",
        ),
    ),
    code="request = comm.irecv(source=0, tag=MPI.ANY_TAG)\n"
    "comm.Probe(source=0, tag=MPI.ANY_TAG, status=status)",
)

PROBE_SSEND = Question(
    "probe_ssend",
    "Nobody leaves a `Barrier` until everybody has entered it. How far does this program get?",
    (
        Choice("To the end", "That needs the `Ssend` to return, and a probe is not a receive."),
        Choice("The `Probe` never returns", "A send that has started is enough for a probe."),
        Choice(
            "The `Probe` returns, but the `Ssend` never does",
            "The `Ssend` waits for the `Recv`, which comes after a barrier that rank 0 cannot"
            " reach.",
            right=True,
        ),
    ),
    code="# rank 0               # rank 1\n"
    "comm.Ssend(data, 1)    comm.Probe(0)\n"
    "comm.Barrier()         comm.Barrier()\n"
    "                       comm.Recv(data, 0)",
)

PROBE_THEN_QUICK = Question(
    "probe_then_quick",
    "Rank 1's `Probe` has returned. What does that promise about the `Recv` that follows?",
    (
        Choice(
            "It only has to copy the data out of local memory",
            "For a large message, the library usually sends just the envelope ahead.",
        ),
        Choice(
            "It will find its message, but may have to wait for the data",
            "A probe needs only the envelope. The data may still need the sender's help.",
            right=True,
        ),
        Choice("Nothing at all", "It does promise that a matching send has started."),
    ),
)

IPROBE_ONCE = Question(
    "iprobe_once",
    "Rank 0's `send` returned a quarter of a second ago. Rank 1 now calls `Iprobe`, once. Must it"
    " return `True`?",
    (
        Choice("No", "Only repeated calls are sure to find it. One call may miss.", right=True),
        Choice("Yes", "The send may be over while rank 1's library has not yet noticed it."),
        Choice(
            "Yes, if there was a `Barrier` after the send",
            "A barrier says where the ranks are. It does not deliver their messages.",
        ),
    ),
)

PROBE_THEN_WILDCARD = Question(
    "probe_then_wildcard",
    "Two ranks send arrays of different lengths. Is this a safe way to receive them?",
    (
        Choice("Yes: the probe reserves the message", "`Probe` reserves nothing."),
        Choice(
            "Yes: both calls take the message that came first",
            "MPI keeps the order of one sender's messages. Between senders there is no order.",
        ),
        Choice("No", "The receive may match the other sender's message.", right=True),
    ),
    code="comm.Probe(source=MPI.ANY_SOURCE, status=status)\n"
    "data = np.empty(status.Get_count(MPI.DOUBLE))\n"
    "comm.Recv(data, source=MPI.ANY_SOURCE)",
)

MPROBE_CLAIMS = Question(
    "mprobe_claims",
    "Rank 0 sends 1.0, then 2.0, with the same tag. What is in `a`?",
    (
        Choice("1.0", "After a plain `Probe` it would be. `Mprobe` has taken that message."),
        Choice("2.0", "`Mprobe` took the first message, so `Recv` finds the second.", right=True),
        Choice("Nothing: `Recv` hangs", "A claimed message does not hold up those behind it."),
    ),
    code="message = comm.Mprobe(source=0)\ncomm.Recv(a, source=0)\nmessage.Recv(b)",
)
