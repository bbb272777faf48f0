"""A little MPI that matches by the standard's rules, and shares no code with mpikit's queues.

`random_run` runs a random program on it. `check_steps` replays a trace's steps on it.
"""

import random
from collections import defaultdict
from dataclasses import dataclass

from mpikit.trace import clocks
from mpikit.trace.build import build
from mpikit.trace.events import (
    ANY,
    NOBODY,
    WORLD,
    Begin,
    Data,
    Done,
    End,
    Enter,
    Leave,
    NewComm,
    Part,
    Post,
)
from mpikit.trace.families import Family
from mpikit.views.scene import ViewSettings, build_scene
from mpikit.views.steps import steps_and_queues

DUP = 2  # each rank's number for its copy of COMM_WORLD


class Engine:
    """The queues of all ranks. An operation is anything with a rank, comm, peer and tag."""

    def __init__(self):
        self.sent = defaultdict(list)  # by receiving rank, as the other two are
        self.unexpected = defaultdict(list)
        self.posted = defaultdict(list)
        self.partner = {}

    def oldest(self, receive):
        return next((send for send in self.unexpected[receive.rank] if fits(receive, send)), None)

    def take(self, receive, send):
        self.unexpected[receive.rank].remove(send)
        self.partner |= {receive: send, send: receive}

    def post(self, op):
        if op.kind == "send":
            self.sent[op.peer].append(op)
        elif send := self.oldest(op):
            self.take(op, send)
        else:
            self.posted[op.rank].append(op)

    def is_next(self, send):
        route = (send.rank, send.comm)
        return send is next(
            each for each in self.sent[send.peer] if (each.rank, each.comm) == route
        )

    def deliver(self, send):
        assert self.is_next(send), "a message overtakes another"
        self.sent[send.peer].remove(send)
        self.unexpected[send.peer].append(send)
        if receive := next((each for each in self.posted[send.peer] if fits(each, send)), None):
            self.posted[send.peer].remove(receive)
            self.take(receive, send)


def fits(receive, send):
    same_comm = receive.comm == send.comm
    return same_comm and receive.peer in (ANY, send.rank) and receive.tag in (ANY, send.tag)


@dataclass(eq=False)
class Op:
    rank: int
    number: int
    kind: str
    comm: int
    peer: int
    tag: int
    mode: str = ""
    claim: int | None = None
    cancelled: bool = False


class RandomRank:
    """Makes random calls. `run` is a generator, which yields False while the rank is blocked."""

    def __init__(self, rank, size, engine, chance, time):
        self.rank = rank
        self.size = size
        self.engine = engine
        self.chance = chance
        self.time = time
        self.requests = []
        self.operations = 1
        self.log = [
            Begin(0.0),
            Enter(0.0, "Dup", 1, "all", (Post("collective", WORLD, part=Part("Dup")),)),
            NewComm(WORLD, tuple(range(size))),
            Leave(0.0),
        ]

    def run(self):
        actions = [self.send] * 6 + [self.irecv] * 3 + [self.test, self.poll] * 2
        actions *= 2
        actions += [self.receive, self.sendrecv, self.wait, self.cancel, self.probe]
        for _ in range(self.chance.randint(5, 25)):
            yield from self.chance.choice(actions)()
        self.log.append(End(next(self.time), "finished"))

    def op(self, kind, mode=""):
        peers = [*range(self.size), *([] if kind == "send" else [ANY] * self.size)]
        peer = self.chance.choice(peers * 4 + [NOBODY] * (kind != "probe"))
        tag = self.chance.choice([0, 0, 1] if kind == "send" else [0, 1, ANY, ANY])
        comm = self.chance.choice([WORLD] * 5 + [DUP])
        self.operations += 1
        return Op(self.rank, self.operations - 1, kind, comm, peer, tag, mode)

    def enter(self, name, kind, posts=(), waits=()):
        data = Data(8, "uint8")
        described = [
            Post(o.kind, o.comm, o.peer, o.tag, data, o.mode, claim=o.claim) for o in posts
        ]
        numbers = tuple(op.number for op in waits)
        self.log.append(Enter(next(self.time), name, 1, kind, tuple(described), numbers))
        for op in posts:
            if op.kind != "probe" and op.peer != NOBODY and op.claim is None:
                self.engine.post(op)

    def leave(self, *done):
        self.log.append(Leave(next(self.time), done))

    def is_over(self, op):
        return (
            op.cancelled or op.peer == NOBODY or op.mode == "standard" or op in self.engine.partner
        )

    def done(self, op, send=None):
        if op.cancelled:
            return Done(op.number, how="cancelled")
        send = send or (op.kind == "receive" and self.engine.partner.get(op))
        return Done(op.number, send.rank, send.tag) if send else Done(op.number)

    def finish(self, *ops):
        yield True
        while not all(map(self.is_over, ops)):
            yield False
        self.leave(*map(self.done, ops))
        yield True

    def start(self, name, op):
        self.enter(name, "local", [op])
        self.requests.append(op)
        yield from self.finish()

    def send(self):
        mode = self.chance.choice(["standard", "standard", "synchronous"])
        yield from self.start("Isend", self.op("send", mode))

    def irecv(self):
        yield from self.start("Irecv", self.op("receive"))

    def receive(self):
        op = self.op("receive")
        self.enter("Recv", "all", [op])
        yield from self.finish(op)

    def sendrecv(self):
        ops = [self.op("send", "standard"), self.op("receive")]
        self.enter("Sendrecv", "all", ops)
        yield from self.finish(*ops)

    def wait(self):
        if self.requests:
            op = self.requests.pop(self.chance.randrange(len(self.requests)))
            self.enter("Wait", "all", waits=[op])
            yield from self.finish(op)

    def test(self):
        if self.requests:
            op = self.chance.choice(self.requests)
            self.enter("Test", "poll", waits=[op])
            self.leave(*[self.done(op)] * self.is_over(op))
            if self.is_over(op):
                self.requests.remove(op)
            yield True

    def cancel(self):
        if receives := [op for op in self.requests if op.kind == "receive"]:
            op = self.chance.choice(receives)
            self.enter("Cancel", "local", waits=[op])
            if op in self.engine.posted[self.rank]:
                self.engine.posted[self.rank].remove(op)
                op.cancelled = True
            self.leave()
            self.requests.remove(op)
            self.enter("Wait", "all", waits=[op])
            yield from self.finish(op)

    def poll(self):
        yield from self.probe("Iprobe", "poll")

    def probe(self, name="Probe", kind="all"):
        op = self.op("probe", self.chance.choice(["", "matched"]))
        self.enter(name, kind, [op])
        while kind == "all" and not self.engine.oldest(op):
            yield False
        send = self.engine.oldest(op)
        self.leave(self.done(op, send) if send else Done(op.number, how="void"))
        if send and op.mode == "matched":
            self.engine.take(op, send)
            receive = Op(
                self.rank, self.operations, "receive", op.comm, send.rank, send.tag, op.mode
            )
            receive.claim = op.number
            self.operations += 1
            self.enter("Message.Recv", "all", [receive])
            self.leave(self.done(receive, send))
        yield True


def random_run(seed):
    """A run of random calls, with messages that take random times. It may end in a deadlock."""
    chance = random.Random(seed)
    engine = Engine()
    time = map(float, range(1, 10**9)).__iter__()
    size = chance.randint(1, 4)
    ranks = [RandomRank(rank, size, engine, chance, time) for rank in range(size)]
    running = [rank.run() for rank in ranks]
    is_moving = True
    while is_moving:
        under_way = [send for sends in engine.sent.values() for send in sends]
        is_moving = bool(under_way)
        for send in chance.sample(under_way, len(under_way)):
            if engine.is_next(send) and chance.random() < 0.3:
                engine.deliver(send)
        for program in chance.sample(running, size):
            is_moving |= next(program, False)
    return build("", [rank.log for rank in ranks], settled=True)


def check_steps(trace):
    """Check every step on every clock. Returns the ranks whose queues are not shown."""
    times = build_scene(trace, ViewSettings()).diagram.clocks
    steps, stays = steps_and_queues(trace, clocks.walk(trace), times)
    unknown = {stay.rank for stay in stays if stay.operation is None}
    assert set(steps) >= {"logical", "wall", "model"}
    for each in steps.values():
        _check_order(trace, each, stays, set(range(trace.size)) - unknown)
    return unknown


def _check_order(trace, steps, stays, ranks):
    engine = Engine()
    place = steps.positions
    ordered = sorted(stays, key=lambda stay: place[stay.start])
    expected = [(call, False) for call in trace.calls] + [
        (c, True) for c in trace.calls if c.returned
    ]
    taken = [(trace.calls[point // 2], point % 2 == 1) for point in steps.points]
    assert sorted(taken, key=lambda step: step[0].rank) == sorted(
        expected, key=lambda step: (step[0].rank, step[0].index)
    )
    for position, (call, is_return) in enumerate(taken, 1):
        shown = defaultdict(list)
        for stay in ordered:
            if place[stay.start] <= position and (stay.end is None or position < place[stay.end]):
                shown[stay.rank, stay.queue].append(stay.operation)
                if stay.queue == "pending" and stay.operation.kind == "receive":
                    is_matched = stay.matched is not None and place[stay.matched] <= position
                    shown[stay.rank, "matched"] += [stay.operation] * is_matched
        if is_return:
            _check_return(engine, call, ranks)
        else:
            for op in call.posts:
                if op.kind in ("send", "receive") and op.peer != NOBODY and op.mode in _PLAIN:
                    engine.post(op)
        for rank in ranks:
            _deliver(engine, rank, shown)
            assert shown[rank, "posted"] == engine.posted[rank]
            assert shown[rank, "unexpected"] == engine.unexpected[rank]
            assert set(shown[rank, "sent"]) == set(engine.sent[rank])
            met = [op for op in shown[rank, "pending"] if op in engine.partner or op.claim]
            assert shown[rank, "matched"] == [op for op in met if op.kind == "receive"]


_PLAIN = ("", "standard", "synchronous", "buffered", "ready")


def _deliver(engine, rank, shown):
    """Deliver what is no longer shown on its way, in an order that gives what the run gave."""
    arrived = [send for send in engine.sent[rank] if send not in shown[rank, "sent"]]
    kept = [send for send in shown[rank, "unexpected"] if send in arrived]
    while arrived:
        for send in filter(engine.is_next, arrived):
            receive = next((each for each in engine.posted[rank] if fits(each, send)), None)
            if receive.message is send.message if receive else kept[:1] == [send]:
                break
        else:
            raise AssertionError("no order of arrivals gives the state that is shown")
        engine.deliver(send)
        arrived.remove(send)
        kept = [each for each in kept if each is not send]


def _check_return(engine, call, ranks):
    for op in call.completes:
        if op.kind == "send" and op.mode == "synchronous" and op.peer in ranks:
            assert op in engine.partner or op.message.probes, "an Ssend ends before its match"
    if call.rank not in ranks:
        return
    for op in call.waits:
        if op.peer == NOBODY or op.claim or op.mode == "signal":
            continue
        if call.family is Family.CANCEL and op.withdrawn:
            engine.posted[op.rank].remove(op)
        elif op.kind == "probe" and op.completed:
            assert op.message.send in engine.unexpected[op.rank], "a probe sees what is not there"
            if op.mode == "matched":
                assert op.message.send is engine.oldest(op)
                engine.take(op, op.message.send)
        elif op.kind == "probe":
            assert not engine.oldest(op), "a probe misses a message that is there"
        elif op.kind == "receive" and op.finish is call and op.completed:
            assert engine.partner.get(op) is op.message.send
        elif op.kind == "receive" and call.name == "Test" and not call.completes:
            assert op not in engine.partner, "a Test fails for a receive that is matched"
