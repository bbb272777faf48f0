"""Traces written by hand, so that tests of clocks and pictures need no MPI."""

import io
import json
import random

from mpikit.trace.build import build
from mpikit.trace.events import NOBODY, WORLD, Begin, Data, Done, End, Enter, Leave, Part, Post
from mpikit.views.exports.perfetto import write_chrome_trace


class Rank:
    """Writes one rank's log. A call takes no time unless `until` says when it returns."""

    def __init__(self, host=""):
        self.events = [Begin(0.0, host)]
        self.now = 0.0
        self.posted = []
        self.stuck = False

    def compute(self, until):
        self.now = until
        return self

    def call(self, name, kind, posts=(), waits=(), done=None, until=None):
        """Add a call. `done` is the operations that it completes: by default, all of them."""
        own = range(len(self.posted), len(self.posted) + len(posts))
        self.posted += posts
        self.events.append(Enter(self.now, name, 1, kind, tuple(posts), tuple(waits)))
        self.stuck = until == "never"
        if not self.stuck:
            self.now = self.now if until is None else until
            done = [*own, *waits] if done is None else done
            ops = [(i, self.posted[i]) for i in done]
            found = [Done(i, p.peer, p.tag, p.data.nbytes if p.data else 0) for i, p in ops]
            self.events.append(Leave(self.now, tuple(found)))
        return self

    def send(self, dest, nbytes=8, tag=0, mode="standard", **when):
        return self.call("Send", "all", [_post("send", dest, nbytes, tag, mode)], **when)

    def recv(self, source, nbytes=8, tag=0, **when):
        return self.call("Recv", "all", [_post("receive", source, nbytes, tag)], **when)

    def sendrecv(self, dest, source, nbytes=8):
        posts = [_post("send", dest, nbytes, 0, "standard"), _post("receive", source, nbytes, 0)]
        return self.call("Sendrecv", "all", posts)

    def isend(self, dest, nbytes=8):
        return self.call("Isend", "local", [_post("send", dest, nbytes, 0, "standard")], done=[])

    def irecv(self, source, nbytes=8):
        return self.call("Irecv", "local", [_post("receive", source, nbytes, 0)], done=[])

    def wait(self, *operations, **when):
        return self.call("Waitall", "all", waits=operations, **when)

    def test(self, operation, succeeds):
        return self.call("Test", "poll", waits=[operation], done=[operation] if succeeds else [])

    def make(self, name, made):
        """Make a communicator or a window, by a collective call on COMM_WORLD."""
        self.call(name, "all", [Post("collective", WORLD, NOBODY, part=Part(name))])
        self.events.insert(-1, made)
        return self

    def barrier(self, **when):
        post = Post("collective", WORLD, NOBODY, part=Part("Barrier"))
        return self.call("Barrier", "all", [post], **when)

    def log(self):
        return self.events if self.stuck else [*self.events, End(self.now, "finished")]


def _post(kind, peer, nbytes, tag, mode=""):
    return Post(kind, WORLD, peer, tag, Data(nbytes, "uint8", nbytes, (("uint8", 1),)), mode)


def sketch(*ranks, source="comm.something()"):
    """The trace of these ranks."""
    return build(source, [rank.log() for rank in ranks])


def ring(size, nbytes=8):
    """One message goes once round all ranks."""
    rest = [Rank().recv(r - 1, nbytes).send((r + 1) % size, nbytes) for r in range(1, size)]
    return sketch(Rank().send(1, nbytes).recv(size - 1, nbytes), *rest)


def tree(size, nbytes=8):
    """A broadcast from rank 0, along a binomial tree."""
    ranks = [Rank() for _ in range(size)]
    for dest in range(1, size):
        source = dest - (1 << dest.bit_length() - 1)
        ranks[source].send(dest, nbytes)
        ranks[dest].recv(source, nbytes)
    return sketch(*ranks)


def halo(rows, columns, rounds=1):
    """Each rank of a grid that is not periodic swaps its edges with Irecv, Isend and Waitall."""
    ranks = [Rank() for _ in range(rows * columns)]
    for number, rank in enumerate(ranks):
        row, column = divmod(number, columns)
        places = [(row - 1, column), (row + 1, column), (row, column - 1), (row, column + 1)]
        inside = [(0 <= r < rows and 0 <= c < columns, r * columns + c) for r, c in places]
        peers = [peer if exists else NOBODY for exists, peer in inside]
        for _ in range(rounds):
            first = len(rank.posted)
            for start in (rank.irecv, rank.isend):
                for peer in peers:
                    start(peer)
            rank.wait(*range(first, len(rank.posted)))
    return sketch(*ranks)


def ping_pong(rounds):
    """Rank 0 sends and rank 1 answers, again and again. A round takes 4 ms."""
    first = Rank()
    second = Rank()
    for start in range(0, 4 * rounds, 4):
        first.compute(start / 1000).send(1).recv(1, until=(start + 3) / 1000)
        second.recv(0, until=(start + 1) / 1000).compute((start + 2) / 1000).send(0)
    return sketch(first, second)


def random_run(seed):
    """Messages of every size and barriers, in an order that could happen, on hosts out of step."""
    chance = random.Random(seed)
    ranks = [Rank(f"host {r}") for r in range(chance.randint(2, 6))]
    skews = [chance.uniform(0, 50) for _ in ranks]
    for step in range(chance.randint(1, 25)):
        for rank, skew in zip(ranks, skews, strict=True):
            rank.compute(step + skew)
        source, dest = chance.sample(range(len(ranks)), 2)
        nbytes = chance.choice([8, 80_000])
        how = chance.random()
        if how < 0.15:
            for rank in ranks:
                rank.barrier()
        elif how < 0.6:
            ranks[source].send(dest, nbytes)
            ranks[dest].recv(source, nbytes)
        else:
            ranks[source].isend(dest, nbytes).wait(len(ranks[source].posted) - 1)
            ranks[dest].irecv(source, nbytes).wait(len(ranks[dest].posted) - 1)
    return sketch(*ranks)


def chrome_trace(trace):
    """What `--perfetto` writes, as data."""
    file = io.BytesIO()
    write_chrome_trace(trace, file)
    return json.loads(file.getvalue())
