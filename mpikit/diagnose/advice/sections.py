"""The sections of the lessons to which advice points."""

from enum import Enum


class Section(Enum):
    """A notebook's name, and a heading in it. A test checks that each is still there."""

    OWN_MEMORY = "00_start", "Each rank has its own memory"
    START_AND_END = "00_start", "What the standard guarantees, and what merely happened here"
    NOBODY_SENDS = "00_start", "Break it"
    FIRST_MESSAGE = "00_start", "Exercise: your first message"

    SEND_AND_RECEIVE = "01_send_recv", "There and back"
    ENVELOPE = "01_send_recv", "The envelope"
    WILDCARDS = "01_send_recv", "Who sent that?"
    BUFFERS = "01_send_recv", "Objects and buffers"
    DTYPES = "01_send_recv", "The mistake that MPI does not notice"

    SWAP = "02_deadlock", "Two ranks swap"
    SEND_MAY_WAIT = "02_deadlock", "What `Send` promises"
    SENDRECV = "02_deadlock", "`Sendrecv`: both at once"
    PROC_NULL = "02_deadlock", "A rank that is nobody"
    BSEND = "02_deadlock", "`Bsend`: bring your own buffer"

    REQUESTS = "03_nonblocking", "Starting is not completing"
    NONBLOCKING_SWAP = "03_nonblocking", "The swap, once more"
    BUFFER_OWNER = "03_nonblocking", "Whose buffer is it?"
    COMPLETION = "03_nonblocking", "Every request must be completed"
    MATCHING_REQUESTS = "03_nonblocking", "Which message goes to which request?"
    SEVERAL_REQUESTS = "03_nonblocking", "All, any or some"
    NONBLOCKING_OBJECTS = "03_nonblocking", "Objects: `isend` and `irecv`"
    PERSISTENT = "03_nonblocking", "The same message, again and again (optional)"
    CANCEL = "03_nonblocking", "Taking a receive back (optional)"

    PROBE_IS_NO_RECEIVE = "05_probing", "A probe starts no receive"
    POLLING = "05_probing", "Asking without waiting"
    PROBE_RACE = "05_probing", "The race between probe and receive"
    MATCHED_PROBE = "05_probing", "A probe that claims its message"

    ROOTED = "06_collectives", "One to all, and all to one"
    REDUCTIONS = "06_collectives", "Combining values"
    SCANS = "06_collectives", "Running totals"
    IN_PLACE = "06_collectives", "In place"
    V_FORMS = "06_collectives", "Pieces of unequal size"
    EVERYONE_CALLS = "06_collectives", "Everyone calls"
    SAME_ORDER = "06_collectives", "In the same order"
    COLLECTIVE_MAY_WAIT = "06_collectives", "A collective need not synchronise"
    NONBLOCKING_COLLECTIVES = "06_collectives", "Nonblocking collectives"

    GROUPS = "07_groups_communicators", "A group is an ordered set"
    SPLIT = "07_groups_communicators", "Split: communicators for teams"
    RANK_NUMBERS = "07_groups_communicators", "Every rank number belongs to a communicator"
    DUP = "07_groups_communicators", "One group, many communicators"
    CREATE = "07_groups_communicators", "From a group to a communicator"

    GRIDS = "08_topologies_intercomms", "Who is my neighbour?"
    DATATYPES = "08_topologies_intercomms", "How do I send a column?"
    INTERCOMMS = "08_topologies_intercomms", "How do two teams talk?"
    INTERCOMM_COLLECTIVES = "08_topologies_intercomms", "What does a broadcast mean between teams?"

    WINDOWS = "11_distributed_array", "Third way: help yourself"
    ATOMIC_UPDATES = "11_distributed_array", "Updating is harder than reading"

    PX_CELLS = "14_real_clusters", "Keeping variables between cells"
