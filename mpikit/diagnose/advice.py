"""Why each mistake is one, what to try, and the lesson that teaches it.

The rules say what happened, and take the rest from here. A name in braces is filled in by the rule.
"""

from dataclasses import dataclass, replace
from enum import StrEnum


class Lesson(StrEnum):
    """The notebooks to which findings point."""

    START = "00_start"
    SEND_RECV = "01_send_recv"
    DEADLOCK = "02_deadlock"
    NONBLOCKING = "03_nonblocking"
    PROBING = "05_probing"
    COLLECTIVES = "06_collectives"
    COMMUNICATORS = "07_groups_communicators"
    TOPOLOGIES = "08_topologies_intercomms"
    ONE_SIDED = "11_distributed_array"


@dataclass(frozen=True)
class Advice:
    """The part of a finding that follows what happened."""

    why: str = ""
    cure: str = ""
    lesson: Lesson | None = None

    def fill(self, **values: object) -> "Advice":
        """This advice, with these values in place of its names in braces."""
        return replace(self, why=self.why.format(**values), cure=self.cure.format(**values))


# Collectives

DIFFERENT_COLLECTIVES = Advice(
    "All members must call the same collectives, in the same order.",
    "Look for a collective inside a test on rank, or a loop whose length differs.",
    Lesson.COLLECTIVES,
)
COLLECTIVE_IN_BOTH_CASES = Advice(
    "The lowercase form pickles objects and the uppercase form moves buffers.",
    "Use the same spelling on every rank.",
    Lesson.COLLECTIVES,
)
ABSENT_MEMBER = Advice(
    "Every member of the communicator must call a collective, whatever its part in it.",
    "Keep the call out of any test or loop that can differ from rank to rank.",
    Lesson.COLLECTIVES,
)
ABSENT_FROM_CREATE = Advice(
    "Every rank of the parent communicator must call Create, in the group or not.",
    "Have all call it, or use Create_group, which only the group's members call.",
    Lesson.COMMUNICATORS,
)
DIFFERENT_ROOTS = Advice(
    "All members must name the same root.",
    "Pass one fixed rank as root, everywhere.",
    Lesson.COLLECTIVES,
)
DIFFERENT_ROOTS_ON_INTERCOMM = Advice(
    "On an intercommunicator, the data goes between one root and the whole of the other group.",
    "The root passes MPI.ROOT, the rest of its group MPI.PROC_NULL, and the other group the root's"
    " rank in its own group.",
    Lesson.TOPOLOGIES,
)
DIFFERENT_REDUCTIONS = Advice(
    "Any member may do part of the reducing, so all must name the same operation.",
    "Pass the same op on every rank; it is MPI.SUM where none is given.",
    Lesson.COLLECTIVES,
)
DIFFERENT_GRIDS = Advice(
    "Each member works out its own place in the grid, so all must describe the same one.",
    "Pass the same arguments on every rank.",
    Lesson.TOPOLOGIES,
)
SOME_IN_PLACE = Advice(
    "In a collective without a root, either all members work in place or none does.",
    "Pass MPI.IN_PLACE on every rank, or on none.",
    Lesson.COLLECTIVES,
)
_EXACTLY_AS_SENT = (
    "In a collective, each rank must expect exactly what it is sent: as many items, of the same"
    " type."
)
DIFFERENT_TYPES = Advice(
    _EXACTLY_AS_SENT,
    "Give all the buffers one dtype. np.empty and np.zeros make float64 unless told.",
    Lesson.COLLECTIVES,
)
DIFFERENT_COUNTS = Advice(
    _EXACTLY_AS_SENT,
    "Each rank's receive counts must be what the others send it: exchange the counts first.",
    Lesson.COLLECTIVES,
)
DIFFERENT_LENGTHS = Advice(
    _EXACTLY_AS_SENT,
    "Check the length of the buffers on every rank. For parts of different sizes there are the v"
    " forms, such as Gatherv.",
    Lesson.COLLECTIVES,
)

# Messages

MESSAGE_IN_BOTH_CASES = Advice(
    "Lowercase calls (send, recv) carry pickled objects; uppercase ones (Send, Recv) carry the bare"
    " bytes of a buffer. Neither can read the other's messages.",
    "Use the same spelling at both ends.",
    Lesson.SEND_RECV,
)
WRONG_DTYPE = Advice(
    "MPI converts nothing: the receiver reads the sender's bytes as its own type.",
    "Give both buffers the same dtype. np.empty and np.zeros make float64 unless told.",
    Lesson.SEND_RECV,
)
BUFFER_TOO_SMALL = Advice(
    "A receive buffer may be larger than its message, but never smaller.",
    "Make the buffer larger or send less; Probe can tell you the size first.",
    Lesson.SEND_RECV,
)
SOURCE_GIVEN_AS_SIZE = Advice(
    "The first argument of {call} is the size of a buffer, not the source.",
    "Write source={source}.",
    Lesson.SEND_RECV,
)
OBJECT_TOO_LARGE = Advice(
    "irecv must set its buffer aside before it knows how large the object is.",
    "Use recv, or give it more room: irecv(bytearray({nbytes:_}), ...).",
    Lesson.SEND_RECV,
)
PROBED_ANOTHER_MESSAGE = Advice(
    "The probe at {place} saw another message than the one that this receive took.",
    "Receive from status.source with status.tag, or use Mprobe.",
    Lesson.PROBING,
)
READY_TOO_SOON = Advice(
    "A ready send is an error unless its receive was posted before it started.",
    "Use Send, or post the receive with Irecv and then tell the sender.",
    Lesson.DEADLOCK,
)
UNRECEIVED = Advice(
    "The send returned because MPI kept a copy, but no receive ever took it. The data is lost, and"
    " a larger message would have made the sender wait for ever.",
    "Give every send a receive: check the loops' bounds, the ranks and the tags.",
    Lesson.SEND_RECV,
)
_RING_OR_EDGE = "Use % size for a ring, or MPI.PROC_NULL where there is no neighbour."
NEGATIVE_RANK = Advice(
    "Ranks do not wrap around as Python's indices do. A negative one may happen to equal one of"
    " MPI's constants, but those differ from one MPI to the next.",
    _RING_OR_EDGE,
    Lesson.DEADLOCK,
)
RACE = Advice(
    "MPI.ANY_SOURCE takes whichever message comes first, and that of {rivals} might. That is fine"
    " if the program works in any order.",
    "Run it with explore to try other orders, or name the source.",
    Lesson.SEND_RECV,
)
RIVAL_WON = (
    "This happens when the wildcard at {place} on rank {rank} matches rank {rival} instead of"
    " rank {winner}, as it may on any run."
)

# Buffers, requests and handles

_MPI_OWNS_IT = (
    "From the start of a nonblocking operation until its completion, the buffer is MPI's."
)
SEND_BUFFER_CHANGED = Advice(
    f"{_MPI_OWNS_IT} The other side may get the old values, the new ones, or a mixture.",
    "Wait before you write to the buffer again, or give each send a buffer of its own.",
    Lesson.NONBLOCKING,
)
RECEIVE_BUFFER_CHANGED = Advice(
    f"{_MPI_OWNS_IT} Your values and the message overwrite each other, in either order.",
    "Wait before you touch the buffer.",
    Lesson.NONBLOCKING,
)
SHARED_WITH_RECEIVE = Advice(
    f"{_MPI_OWNS_IT} The message may arrive at any moment.",
    "Wait for the receive first, or give each operation bytes of its own.",
    Lesson.NONBLOCKING,
)
RECEIVED_INTO_SEND = Advice(
    f"{_MPI_OWNS_IT} The receive may overwrite data that has not left yet.",
    "Receive into another buffer, or use Sendrecv_replace.",
    Lesson.NONBLOCKING,
)
ALIASED_BUFFERS = Advice(
    "MPI may write the result before it has read the input. A NumPy slice is a view, no copy.",
    "Send a .copy(); or use MPI.IN_PLACE in a collective, Sendrecv_replace for a swap.",
    Lesson.COLLECTIVES,
)
OVERLAPPING_BLOCKS = Advice(
    "No byte of a receive buffer may be written more than once by one call.",
    "Check the displacements against the counts.",
    Lesson.COLLECTIVES,
)
OVERRUN = Advice(
    "mpi4py passes counts on unchecked, so MPI would touch memory that is not the array's.",
    "Check the counts and displacements (they are in items), and the size of the datatype.",
    Lesson.SEND_RECV,
)
STARTED_TWICE = Advice(
    "Each Start must be completed before the next.",
    "Wait for the request before you start it again.",
    Lesson.NONBLOCKING,
)
AFTER_FINALIZE = Advice(
    "Finalize ends this rank's use of MPI.",
    "Remove the call to Finalize: mpi4py makes it for you at the end.",
    Lesson.START,
)
LOST_REQUEST = Advice(
    "Starting is not completing: until Wait, or a Test that succeeds, the operation may not have"
    " happened, and its buffer is still MPI's.",
    "Keep every request, and Wait for it (after Cancel too) or use Waitall.",
    Lesson.NONBLOCKING,
)
LEAK = Advice(
    "Python's garbage collector does not free these, and MPI has room for only so many.",
    "Call Free() when you are done with it.",
    Lesson.COMMUNICATORS,
)

# Windows

_EPOCH = (
    "One-sided calls belong in an epoch: between two Fences, Lock and Unlock, or Start and"
    " Complete."
)
NO_EPOCH = Advice(_EPOCH, "Call Fence on all ranks, or Lock the target, first.", Lesson.ONE_SIDED)
EPOCH_NEVER_CLOSED = Advice(_EPOCH, "Close the epoch.", Lesson.ONE_SIDED)
FREED_IN_EPOCH = Advice(
    f"{_EPOCH} Only the call that closes it completes them.",
    "Close the epoch with Fence, Unlock or Complete before Free.",
    Lesson.ONE_SIDED,
)
NO_LOCK = Advice(
    "Unlock and Flush belong to an epoch that Lock or Lock_all has opened.",
    "Lock the same rank first.",
    Lesson.ONE_SIDED,
)
TARGET_TOO_SMALL = Advice(
    "The target's count and datatype must have room for all that the origin sends.",
    "Leave the target's count out, or make it match.",
    Lesson.ONE_SIDED,
)
OUTSIDE_WINDOW = Advice(
    "The displacement counts in the target's disp_unit, one byte unless given.",
    "Check the displacement, the count, and the size of the target's window.",
    Lesson.ONE_SIDED,
)
ORIGIN_BUFFER_IN_USE = Advice(
    "{why}",  # as for the buffer of a send or a receive
    "Complete it first, with Flush, Unlock or Fence; or use a second buffer.",
    Lesson.ONE_SIDED,
)

# Deadlock

CLAIMED_BY_PROBE = Advice(
    "A matched probe has claimed this message, and no other receive can take it.",
    "Receive it through the Message that the probe returned.",
    Lesson.PROBING,
)
ONLY_PROBED = Advice(
    "A probe sees the envelope, but starts no receive, so it does not let the send finish.",
    "Receive the message before you wait for anything that its sender does later.",
    Lesson.PROBING,
)
NEAR_MISS = Advice(
    "A receive takes only a message whose envelope fits: source, tag and communicator.",
    "If these two are meant for each other, make them agree. If not, receive that message before"
    " waiting here: its sender may be waiting for an answer.",
    Lesson.SEND_RECV,
)
WORLD_RANK_ON_ANOTHER_COMM = Advice(
    "This rank names itself as the source: each communicator numbers its ranks afresh.",
    "Test the communicator's own .rank, and not the world's `rank`.",
    Lesson.COMMUNICATORS,
)
PARTNER_HAS_FINISHED = Advice(
    "Every send needs a receive, and every receive a send. A rank that has reached the end of the"
    " program will make neither.",
    "Count the messages on both sides: check the loops' bounds and the tests on rank.",
    Lesson.DEADLOCK,
)
LOCKED_OUT = Advice(
    "An exclusive lock keeps every other rank out until its Unlock.",
    "Unlock before you wait for another rank, or use MPI.LOCK_SHARED.",
    Lesson.ONE_SIDED,
)
EPOCH_WITHOUT_PARTNER = Advice(
    "Start waits for each target's Post, and Wait for each origin's Complete.",
    "Make the groups agree on both sides, and Post before you Start.",
    Lesson.ONE_SIDED,
)
_SAME_ORDER = "Have all ranks make these calls in the same order."
COLLECTIVE_WAITS = Advice(
    "A collective may wait until every member of its communicator has called it.",
    _SAME_ORDER,
    Lesson.COLLECTIVES,
)
COLLECTIVE_LEFT_EARLY = Advice(
    "It finished only because MPI let a rank leave a collective before the others had entered it."
    " A collective is allowed to wait for everyone, and then this hangs.",
    _SAME_ORDER,
    Lesson.COLLECTIVES,
)
NOBODY_SENDS = Advice(
    "A receive returns only once its message has come, and no rank gets as far as sending it.",
    "Let one rank send first, or use Sendrecv.",
    Lesson.DEADLOCK,
)

# Where a send waits, the reason depends on the send, and the cure on the calls around it.
SYNCHRONOUS_SEND_WAITS = "A synchronous send returns only once its receive has started."
DETACH_WAITS = "Detaching the buffer waits until the buffered messages have been delivered."
STRICT_SEND_WAITS = (
    "A send may wait until its receive has started, and under strict it always does."
)
SMALL_SEND_WAITS = "A send may wait until its receive has started, and this one ({size}) does."
LARGE_SEND_WAITS = "A send this large ({size}) returns only once its receive has started."
SEND_WAS_BUFFERED = (
    "It finished only because MPI kept a copy of a small message and let its send return early. The"
    " standard does not promise that, and calls such a program unsafe: with larger messages, or on"
    " another MPI, it hangs."
)
START_RECEIVES_FIRST = Advice(
    "{why}", "Start the receives before you wait for the sends.", Lesson.NONBLOCKING
)
SEND_NOTHING_TO_ONESELF = Advice(
    "{why}",
    "A rank needs no message to reach its own data: use it directly, or use Sendrecv.",
    Lesson.DEADLOCK,
)
KEEP_MESSAGES_APART = Advice(
    "{why}",
    "Check that each message is taken by the receive that it is meant for: tags help.",
    Lesson.DEADLOCK,
)
LET_ONE_RECEIVE_FIRST = Advice(
    "{why}", "Let one rank receive first, or use Sendrecv.", Lesson.DEADLOCK
)
RECEIVE_FROM_ANYONE = Advice(
    "{why}",
    "Receive from whoever is ready: post all the receives first, or use ANY_SOURCE.",
    Lesson.DEADLOCK,
)
CALL_IN_SAME_ORDER = Advice(
    "{why}",
    "Make the calls in the same order on both sides, or use Isend and wait later.",
    Lesson.DEADLOCK,
)

# Calls that mpi4py or MPI refuses

ONE_ITEM_FOR_EACH_RANK = Advice(
    "The root of scatter, and every rank of alltoall, passes one item for each rank.",
    "Make a list of exactly `size` items; np.array_split can cut one.",
    Lesson.COLLECTIVES,
)
COUNTS_NEED_V_FORM = Advice(
    "This collective moves blocks of one size, and takes no list of counts.",
    "Use its v form, such as Scatterv or Gatherv.",
    Lesson.COLLECTIVES,
)
NO_BUFFER = Advice(
    "This rank passes None, or another object that is no buffer, where the call needs one.",
    "Pass a NumPy array. In a collective the root needs both buffers, and is rank 0 unless you say"
    " otherwise.",
    Lesson.COLLECTIVES,
)
BUFFER_GIVEN_AS_TAG = Advice(
    "The third argument of Sendrecv is the tag of its send.",
    "Name the others: Sendrecv(mine, dest=..., recvbuf=..., source=...).",
    Lesson.DEADLOCK,
)
DIFFERENT_SHAPES = Advice(
    "A lowercase reduction combines the ranks' objects themselves, and these differ in shape.",
    "Give the same shape on every rank: reduce your own part to a number first.",
    Lesson.COLLECTIVES,
)
UNUSABLE_BUFFER = Advice(
    "Uppercase calls need a contiguous buffer of numbers, writable if MPI is to fill it, whose"
    " length fits the call.",
    "Use a NumPy array. To send a column or a strided slice, use np.ascontiguousarray. To receive"
    " one, receive into a new array, and then assign that to the slice. Lowercase calls take any"
    " object.",
    Lesson.SEND_RECV,
)
RANK_OUTSIDE_GROUP = Advice(
    "These ranks count within the group before the dot, from 0 to its size - 1, each once.",
    "Check them against that group's size.",
    Lesson.COMMUNICATORS,
)
WRONG_LEADER = Advice(
    "local_leader counts within your own team; remote_leader counts within peer_comm, and must be"
    " in the other team.",
    "Have each team name the other's leader by its rank in peer_comm.",
    Lesson.TOPOLOGIES,
)
RANK_OUT_OF_RANGE = Advice(
    "Ranks count from 0 within the communicator that is used, and do not wrap around.",
    _RING_OR_EDGE,
    Lesson.SEND_RECV,
)
TAG_OUT_OF_RANGE = Advice(
    "A tag is a whole number from 0 up to a limit, which is at least 32,767.",
    "Use a small tag; MPI.ANY_TAG is for receives only.",
    Lesson.SEND_RECV,
)
UNCOMMITTED_DATATYPE = Advice(
    "A derived datatype can be used only after Commit() and before Free().",
    "Commit it first, and free it last.",
    Lesson.TOPOLOGIES,
)
NO_ATTACHED_BUFFER = Advice(
    "MPI cannot use this buffer. A buffered send needs room in a buffer that you attach.",
    "For Bsend, call MPI.Attach_buffer with the message's size plus MPI.BSEND_OVERHEAD.",
    Lesson.DEADLOCK,
)
NULL_HANDLE = Advice(
    "Split and Create give COMM_NULL to the ranks that they leave out, and a handle is null once it"
    " is freed. No call works on a null handle.",
    "Test `if comm != MPI.COMM_NULL` first, and free a handle only after its last use.",
    Lesson.COMMUNICATORS,
)
REFUSED_ARGUMENT = Advice(
    "MPI refused an argument of this call.", "Check its arguments on this rank.", Lesson.SEND_RECV
)

# Python

OTHERS_WERE_STOPPED = Advice("{ranks} had not finished, and {were} stopped.")
SYNTAX_ERROR = Advice("Python cannot read the program, so no rank has run.")
UNSET_OUTPUT = Advice(
    cure="Assign to that name at the top level of the program, on at least one rank."
)
_NEW_PROGRAM = "Each %%mpi cell is a new program, with none of the names of other cells."
NAME_OF_NAMED_CELL = Advice(
    _NEW_PROGRAM, "The cell named {cell} makes `{name}`: add `--after {cell}` to the first line."
)
NAME_OF_NOTEBOOK = Advice(
    _NEW_PROGRAM, "The notebook has `{name}`: add `-i {name}` to the first line to copy it in."
)
NAME_OF_EARLIER_CELL = Advice(
    _NEW_PROGRAM,
    "An earlier cell made `{name}`. Make it again here, or add `--name setup` to that cell's first"
    " line, run it, and add `--after setup` to this one's.",
)
NAME_WAS_LOST = Advice(
    "`{name}` could not be copied when the ranks were replaced.", "Run {maker} again."
)
NAME_NOT_PUSHED = Advice(
    "A %%px cell runs on the ranks, which do not see the notebook's own variables.",
    "The notebook has `{name}`. Copy it to the ranks with `mpikit.client()[:]['{name}'] = {name}`.",
)
LATER_CELL_CANNOT_HELP = (
    "A %%px cell ends only when all its ranks have finished it, so a later cell cannot help."
)
NOT_IN_TARGETS = Advice(
    "{ranks} did not run this cell, because of `--targets`, `%pxconfig` or the view's targets.",
    "Run it on every rank that takes part, for example with `%%px --targets all`.",
)
TAKEN_BY_EARLIER_RECEIVE = Advice(
    "A message goes to the first receive that fits it. Rank {rank} still had one open from {place},"
    " which took the message from rank {source}. Each run of that cell starts another receive.",
    "That receive is gone now. Run the cell that starts it only once, and then this cell.",
    Lesson.NONBLOCKING,
)
BUSY_WITH_EARLIER_CODE = Advice(
    "{ranks} never began this cell. Earlier code that did not block was still running there: a"
    " --noblock cell, or a call through a view. That code is not recorded.",
    "If it should have ended, run it in a %%px cell that blocks, where a deadlock is explained.",
)
REQUEST_WAS_DROPPED = (
    "No variable holds the request any more, so no later cell can complete it. A receive stays"
    " open, and takes the next message that fits: %cluster replace drops it."
)
ONE_CELL_BEHIND = (
    "This cell took what {place} had left open, and left its own in its place. If you did not mean"
    " that, run %cluster replace, and then this cell again."
)
NAME_NOT_IN_TASK = Advice(
    "{why}", "An answer sees only what its task gives it: define everything else in this cell."
)

# Crashes and time-outs

ABORTED = Advice(
    "Abort ends every rank at once, wherever it is.", "Look at the test that leads to this line."
)
DIED = Advice(
    "The process ended without a Python exception: by a bad memory access, a signal, os._exit, or"
    " because the machine ran out of memory.",
    "Check the counts, datatypes and array sizes at and before this line.",
)
MORE_TIME = "A %%mpi cell that only needs longer takes --timeout."
STILL_RUNNING = Advice(
    "No deadlock could be proved: a rank that computes or polls might yet have gone on.",
    "Look for a loop that never ends, such as one that polls for a rank that is waiting itself."
    f" {MORE_TIME}",
)
STILL_RUNNING_UNRECORDED = Advice(
    "It made more calls than mpikit records, so a deadlock after those would not show.",
    f"Try it with fewer rounds. {MORE_TIME}",
)
RECORD_ALL_LOOPS = "%%mpi --strict records every loop of %timeit, and explains a mistake in any."
STILL_RUNNING_IN_TIMEIT = Advice(
    "%timeit records only its first loop, so a deadlock in a later one would not show.",
    "It repeats its code for each of its runs, 7 by default, and the other ranks must match every"
    f" call. {RECORD_ALL_LOOPS} {MORE_TIME}",
)
_KEPT_RUNS = "Large variables and runs that a notebook keeps use the same memory."
RANKS_FILL_MEMORY = Advice(
    "The ranks had taken {size}, and almost nothing was left of the {limit} that {place} has.",
    "Look for a loop that never ends, a list that only grows, or messages that are sent and never"
    f" received. Otherwise use smaller arrays or fewer ranks. {_KEPT_RUNS}",
)
LOGS_FILL_MEMORY = Advice(
    "Checking the MPI calls that it had made would take about {size}, which is more than is left of"
    " the {limit} that {place} has.",
    "Look for a loop that never ends. Otherwise use fewer rounds, or --raw, which records nothing."
    f" {_KEPT_RUNS}",
)

# What was not recorded

UNCHECKED = Advice("This ran as it always does, but mpikit cannot say whether it is right.")
NOTHING_CHECKED = Advice(
    f"{UNCHECKED.why} Without it the calls cannot be paired, so the others were not checked either."
)
