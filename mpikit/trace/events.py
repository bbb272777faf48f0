"""What a rank writes to its log.

Saved runs hold these events as JSON arrays, so this is a stored format: add a field only at the
end of its class, with a default, and never rename a class.
"""

from typing import Any, Literal

from msgspec import Struct, field

from mpikit.trace.families import Family

# The two MPIs give these constants different values, so logs have their own.
ANY = -1  # MPI.ANY_SOURCE or MPI.ANY_TAG
NOBODY = -2  # MPI.PROC_NULL, or a collective without a root

# Every rank's numbers for its first two communicators.
WORLD = 0
SELF = 1

PICKLE = "pickle"  # the dtype of the lowercase calls
UNLIMITED = -1  # the capacity of a lowercase recv, which allocates what it needs
DYNAMIC = -1  # the size of a window from Create_dynamic
COMPARE_AND_SWAP = "compare and swap"  # in place of a reduction

# The values of a collective are logged only within these limits.
MOST_VALUES = 256  # in one buffer
MOST_COLLECTIVES_WITH_VALUES = 100  # on each rank
CHECKSUM_MARK = "\n"  # in a value's text that leaves something out, a checksum follows this

CallKind = Literal[
    "all",  # blocks until all that it waits for is done: Send, Bcast, Waitall
    "any",  # blocks until one is done: Waitany, Waitsome
    "drain",  # blocks until buffered sends have left: Detach_buffer
    "poll",  # asks, and returns at once: Test, Iprobe
    "local",  # returns without another rank's help: Isend, Free, Put
    "opaque",  # may block, for reasons that the trace does not model: Win.Lock, File.Write
]
OperationKind = Literal[
    "send", "receive", "probe", "collective", "put", "get", "lock", "read", "write"
]
Mode = Literal[
    "",
    "standard",
    "synchronous",
    "buffered",
    "ready",
    "matched",  # Mprobe, which takes the message that it sees, and the receive that follows
    "signal",  # Post, Start, Complete and Wait on a window, modelled as empty messages
    "exclusive",  # a lock, which lasts from Lock to Unlock
    "shared",
]
Ending = Literal[
    "done",
    "cancelled",
    "freed",
    "void",  # it failed to start
    "skipped",  # the rest of its message or collective is among the `Skipped` calls
]
Epoch = Literal["", "fence", "lock", "start"]  # the call that allows an access, if one does
# Who gives data to whom in a collective.
Flow = Literal["none", "from-root", "to-root", "all", "prefix", "neighbours"]
# How a read or a write finds its place in a file: Write_at, Write, Write_shared, Write_ordered.
FilePointer = Literal["", "explicit", "individual", "shared", "ordered"]

# What an operand held when an exception was raised.
ValueKind = Literal[
    "none",
    "true",
    "empty",  # zero, or a list, dict or the like with nothing in it
    "request",
    "unset",  # it is a name without a value
    "freed",  # a handle that the program has freed, and that MPI has refused
    "predefined",  # COMM_WORLD or COMM_SELF, which MPI has refused
    "other",
    "unknown",  # it is no variable, or looking it up would run the program's code
]

# Whether MPI owns some of a variable's memory, to fill it or to send it.
Owned = Literal["", "receive", "send"]

# Why a rank has looked at all its variables.
Occasion = Literal[
    "ended",  # its text has ended, or its function has returned
    "failed",  # it has raised, or calls Abort
    "stopped",  # it is about to be killed
    "in call",  # they count only if it never leaves that call
    "breakpoint",
]

DisplayAction = Literal["show", "update", "clear", "clear-at-next-output"]


class Record(Struct, array_like=True, omit_defaults=True, gc=False, frozen=True):
    """The base of the events and their parts, which are encoded as arrays."""


class Data(Record, frozen=True):
    """A buffer as a call describes it. In a collective: the part for, or from, each peer."""

    nbytes: int
    dtype: str  # "float64", PICKLE, or a derived datatype such as "vector of float64"
    count: int = 0
    signature: tuple[tuple[str, int], ...] = ()  # runs of (basic type, bytes), repeated to nbytes
    blocks: tuple[int, ...] = ()  # bytes peer by peer, where they may differ (v and w forms)
    # A put's or get's first byte and the one past its last, counted from the displacement.
    reach: tuple[int, int] | None = None
    shape: tuple[int, ...] = ()  # of its array, if that has several dimensions and a basic type
    fortran: bool = False  # that array is stored column by column


class Blocks(Record, frozen=True):
    """Equal runs of bytes in a regular pattern. byte_sets.py makes and reads these."""

    start: int
    length: int
    repeats: tuple[tuple[int, int], ...] = ()  # (count, stride), from the innermost outwards


ByteSet = tuple[Blocks, ...]


class Access(Record, frozen=True):
    """What a put or a get does to its target's window."""

    bytes: ByteSet  # counted from the displacement
    epoch: Epoch = ""
    atomic: str = ""  # an accumulating call's reduction, such as "MPI.SUM", or COMPARE_AND_SWAP
    fetches: bool = False  # it brings back what it finds
    buffers: tuple[Data, ...] = ()  # those of its own whose basic types are not the target's


class Region(Record, frozen=True):
    """Memory that a rank has put into a window."""

    address: int
    nbytes: int
    dtype: str = ""  # of an array of numbers; empty for bytes and for untyped memory
    itemsize: int = 1


class FileAccess(Record, frozen=True):
    """What a read or a write does to its file."""

    writes: bool
    pointer: FilePointer
    data: Data  # its buffer
    etype: Data  # one item of the type in which the file's view counts
    bytes: ByteSet = ()  # of the file; empty if unknown, as for the shared pointer
    checksum: int | None = None  # of what it writes, if that is small
    atomic: bool = False  # the file is in atomic mode
    appends: bool = False  # it writes where the rank has found the end of the file
    shared_origin: int | None = None  # the byte at which the shared pointer was last put


class Part(Record, frozen=True):
    """What a member says about a collective."""

    name: str  # as called: "Gatherv", "bcast"
    flow: Flow = "none"
    receives: Data | None = None  # its receive buffer
    reduction: str = ""  # "MPI.SUM"
    in_place: bool = False
    members: tuple[int, ...] = ()  # world ranks, where not the whole communicator takes part
    scope: str = ""  # collectives match in order within one scope of one communicator
    values: tuple[str, ...] | None = None  # what it sends, if that is small
    shape: str = ""  # a topology's arguments, on which all must agree
    family: Family | None = None  # None in the logs of mpikit 0.1
    group: tuple[int, ...] = ()  # the world ranks of the group that it passes to Create
    common: tuple[
        tuple[str, str], ...
    ] = ()  # (parameter, value) on which a file's ranks must agree
    # Which of `values`, and of `Done.values`, MPI uses, block after block. None: all, in order.
    sent_from: tuple[int, ...] | None = None
    received_into: tuple[int, ...] | None = None


class Post(Record, frozen=True):
    """An operation that a call starts. A rank numbers them from 0 as it posts them."""

    kind: OperationKind
    comm: int  # the rank's own number for it: see NewComm
    peer: int = NOBODY  # a world rank, or ANY; for a collective, the root
    tag: int = 0  # for put and get, the displacement in the target's window
    data: Data | None = None  # what it sends, or has room to receive
    mode: Mode = ""
    part: Part | None = None  # for a collective
    forced: int = ANY  # the sender that `explore` chose for this wildcard
    claim: int | None = None  # for Message.Recv, the matched probe that took its message
    access: Access | None = None  # for put and get; None in the logs of mpikit 0.1
    promises: tuple[str, ...] = ()  # a window call's assertions, such as "NOPUT"
    file: FileAccess | None = None  # for a read or a write, also a collective one


class Done(Record, frozen=True):
    """An operation that a call completed, with the envelope that a receive or probe found."""

    operation: int  # its number: see Post
    source: int = NOBODY
    tag: int = 0
    nbytes: int = 0
    how: Ending = "done"
    data: Data | None = None  # what a lowercase collective sent, whose size is known only now
    values: tuple[str, ...] | None = None  # what a collective delivered, if that is small


class Persistent(Record, frozen=True):
    """A persistent request that a call makes or starts, or waits for while it is inactive."""

    made_by: int  # the index of a call such as Send_init
    posts: tuple[Post, ...] = ()  # what starting it would post; empty if the call does start it


class Frame(Record, frozen=True):
    """A line of the learner's code on the way to a call, in any of their files or cells."""

    file: str  # as it is shown: "solver/halo.py", "cell [3]"; empty for the main text
    line: int
    code: str
    function: str = ""  # empty outside any function


class Step(Record, frozen=True):
    """A `Frame` as a rank logs it, without its code."""

    file: str
    line: int
    function: str = ""


class Problem(Record, frozen=True):
    """What a rank found wrong with the arguments of a call."""

    name: str  # a key of a table in diagnose/refusals.py or diagnose/misuses.py; empty: nothing
    facts: dict[str, str] = field(default_factory=dict)  # for the names in braces in its advice


class Operand(Record, frozen=True):
    """An operand of the expression that raised an exception."""

    span: tuple[int, int, int, int]  # its first line and column, and its last ones
    value: ValueKind
    line: int = 0  # where it was freed
    site: int = 0
    place: str = ""  # the same in words, if an earlier %%px cell did that; a predefined one's name


class Noted(Record, frozen=True):
    """What a rank notes at the entry or the return of one of its first calls."""

    # The text of each variable that has changed since its latest note. None: it is out of sight.
    changes: dict[str, tuple[str, Owned] | None] = field(default_factory=dict)
    previews: tuple[str, ...] = ()  # of the messages that the call sends, in the order of its posts
    is_over: bool = False  # nothing is noted from here on


class Begin(Record, frozen=True, tag=True):
    """The program starts. Times are seconds on the host's monotonic clock."""

    time: float
    host: str = ""
    raw: bool = False  # its calls are not recorded
    proc_null: int = 0  # the number MPI.PROC_NULL; 0 in older logs


class Enter(Record, frozen=True, tag=True):
    """A call is about to be made."""

    time: float
    name: str
    line: int  # in the learner's text; 0 if no frame is there
    kind: CallKind
    posts: tuple[Post, ...] = ()
    waits: tuple[int, ...] = ()  # earlier operations; a blocking call also waits for its own posts
    doubt: bool = False  # something unrecorded could let it return: a thread, an unknown request
    family: Family | None = None  # None in the logs of mpikit 0.1
    site: int = 0  # see Site
    persistent: tuple[Persistent, ...] = ()
    noted: Noted | None = None
    # The index of an earlier call, or -1. This one also waits for what that one waited for, except
    # for the operations that have ended since. So a loop of Waitany need not repeat a long list.
    waits_since: int = -1


class Leave(Record, frozen=True, tag=True):
    """The call returned or raised."""

    time: float
    done: tuple[Done, ...] | None = None  # None: all that it posted, just as it asked
    error: str = ""  # "ERR_RANK: invalid rank", "ValueError: ..."
    noted: Noted | None = None


class Result(Record, frozen=True, tag=True):
    """What the call that has just been left gave to the program."""

    assigned: dict[str, tuple[str, Owned] | None]  # as in `Noted`: the variable that gets it
    preview: str = ""  # if the call is a collective


class Polls(Record, frozen=True, tag=True):
    """The poll with the index `call` was made `count` more times, until `time`, with no news."""

    time: float
    call: int
    count: int
    between: float | None = None  # seconds of work or sleep before those; None in older logs


class EndlessLoop(Record, frozen=True, tag=True):
    """The rank is in a loop that does nothing else with MPI, and ends only if a poll succeeds."""

    polls: tuple[int, ...]  # the indices of those calls
    line: int = 0  # of the loop, if that is in the main text


class HarmlessThreads(Record, frozen=True, tag=True):
    """The rank's other threads cannot call MPI while it is in the call with this index."""

    call: int


class Steered(Record, frozen=True, tag=True):
    """The current call is a poll that `strict` or `explore` has made to fail."""


class At(Record, frozen=True, tag=True):
    """The rank was seen at this line: sampled, to say where one is that makes no calls."""

    line: int
    site: int = 0


class Site(At, frozen=True, tag=True):
    """The rank has come by a new way to a line in another of the learner's files or cells.

    Later events give its number as their `site`. Their site is 0 if they are in the main text.
    """

    way: tuple[Step, ...] = ()  # outermost first
    texts: dict[str, str] = field(default_factory=dict)  # of its files that are new to the log
    main: str = ""  # the name of the main text, unless that is a cell


class Variables(At, frozen=True, tag=True):
    """All the variables that the learner's innermost line can see, each as a short text."""

    occasion: Occasion = "ended"
    values: dict[str, str] = field(default_factory=dict)
    function: str = ""  # that the line is in
    call: int = -1  # the rank's number for its latest call


class NewComm(Record, frozen=True, tag=True):
    """The current call made a communicator, a window or a file; a rank numbers them from 2."""

    parent: int | None  # the rank's number for the communicator that it was made from
    ranks: tuple[int, ...]  # world ranks, in its own order
    remote: tuple[int, ...] = ()  # the other group of an intercommunicator
    window: tuple[int, int] | None = None  # a window's bytes, or DYNAMIC, and its unit
    sources: tuple[int, ...] = ()  # neighbours in its topology: world ranks or NOBODY
    destinations: tuple[int, ...] = ()
    grid: bool = False  # the topology is Cartesian
    region: Region | None = None  # a window's memory, unless it is dynamic
    path: str = ""  # it stands for the file with this real path


class Attached(Record, frozen=True, tag=True):
    """The rank has added memory to a dynamic window."""

    window: int  # the rank's own number for it
    region: Region


class Touch(Record, frozen=True, tag=True):
    """Since its latest call, the rank has loaded from its own memory in a window, or stored."""

    window: int  # the rank's own number for it
    bytes: ByteSet  # addresses
    writes: bool
    by_call: bool = False  # they are a buffer of the current call, which has the line
    line: int = 0
    site: int = 0
    dtype: str = ""  # of the array through which it does so, as for a `Region`


class EarlierComm(Record, frozen=True):
    """A communicator or window that an earlier %%px cell made."""

    number: int  # the rank's own
    serial: int  # it is the n-th that the rank made with these groups, as on its other members
    name: str
    made: NewComm


class EarlierOperation(Record, frozen=True):
    """An operation that an earlier %%px cell started, and how it ended if it has."""

    number: int
    post: Post
    done: Done | None = None
    cancelling: bool = False


class EarlierCall(Record, frozen=True):
    """A call of an earlier %%px cell, with those of its operations that still matter."""

    number: int  # its index among all of the rank's calls
    name: str
    kind: CallKind
    family: Family
    frames: tuple[Frame, ...]
    operations: tuple[EarlierOperation, ...]


class Resume(Record, frozen=True, tag=True):
    """This log is that of a %%px cell, and its numbers go on from those of the cell before.

    It follows `Begin`. Later events may name earlier calls and operations that it does not list.
    """

    calls: int  # how many the rank has made so far
    operations: int
    next_comm: int  # the number that its next communicator or window gets
    comms: tuple[EarlierComm, ...] = ()
    earlier: tuple[EarlierCall, ...] = ()


class Skipped(Record, frozen=True, tag=True):
    """Calls of a long run are left out here: see excerpts.py. No rank writes this event.

    The numbers of later calls and operations count them.
    """

    calls: int
    operations: int
    start: float  # when the first of them was entered
    end: float  # when the last one returned


class Fault(Record, frozen=True, tag=True):
    """A mistake that only the rank can see, because it concerns its memory or its handles."""

    problem: str  # a key of PROBLEMS in diagnose/rank_faults.py
    calls: tuple[int, ...]  # the rank's calls that it concerns, the current one last
    detail: str = ""
    line: int = 0  # if it is made between calls; its problem is then in diagnose/early_use.py
    site: int = 0


class Misuse(Record, frozen=True, tag=True):
    """MPI accepts the current call, but cannot do what was meant. It is logged once for a line."""

    problem: Problem
    calls: tuple[int, ...]  # as for a Fault


class Unchecked(Record, frozen=True, tag=True):
    """Something was not recorded."""

    what: str
    line: int = 0
    blind: bool = False  # it may have sent or received, unseen
    cut: bool = False  # no more calls are logged
    site: int = 0


class Display(Record, frozen=True, tag=True):
    """Something that a notebook shows, as a MIME bundle, or a change to what it shows."""

    bundle: dict[str, Any]  # text, or data for a JSON type; empty for `clear_output`
    is_result: bool = False  # it is the value of the cell's trailing expression
    metadata: dict[str, Any] | None = None  # such as an image's width
    display_id: str = ""  # by which an update finds it
    action: DisplayAction = "show"


class End(Record, frozen=True, tag=True):
    """The program ended on this rank."""

    time: float
    how: Literal["finished", "raised", "aborted"]
    error: str = ""  # "ZeroDivisionError: division by zero"
    traceback: str = ""  # the learner's frames only
    line: int = 0
    in_call: bool = False  # the exception came out of mpi4py
    missing: str = ""  # the name, if it was a NameError
    leaks: tuple[int, ...] = ()  # the calls that made what was never freed
    site: int = 0
    dropped: tuple[int, ...] = ()  # in a %%px cell: pending operations whose requests it let go
    refusal: Problem | None = None  # why a call raised, if the rank looked at its arguments

    way: tuple[Step, ...] = ()  # to the exception, outermost first
    operands: tuple[Operand, ...] = ()  # at the last step of that way


class Swept(Record, frozen=True, tag=True):
    """All ranks have finished, and this one has looked for what the program left behind."""

    clean: bool  # it found no obstacle; the logs of mpikit 0.1 say only this
    empty: tuple[int, ...] = ()  # communicators on which no message waits for it
    obstacle: str = ""  # why this rank must not run another program, if it must not


Event = (
    Begin
    | Resume
    | Skipped
    | Enter
    | Leave
    | Result
    | Polls
    | EndlessLoop
    | HarmlessThreads
    | Steered
    | At
    | Site
    | Variables
    | NewComm
    | Attached
    | Touch
    | Fault
    | Misuse
    | Unchecked
    | Display
    | End
    | Swept
)
