"""The messages that wait for each rank, in the order in which each sender sent them."""

from typing import NamedTuple

import numpy as np

from mpikit.trace import arrays
from mpikit.trace.arrays import NONE, Ints
from mpikit.trace.events import ANY


class Envelopes(NamedTuple):
    """A column for each part of some envelopes. A receive may have ANY for its source or tag."""

    comm: Ints
    dest: Ints
    source: Ints
    tag: Ints


class Mailboxes:
    """Finds the messages for some *questions*, which are the envelopes of receives and probes.

    MPI lets no message overtake another from the same sender on the same communicator, so a receive
    can take only the first from each sender that fits it. Messages and questions are known by their
    places in the two lists of envelopes.
    """

    def __init__(self, messages: Envelopes, questions: Envelopes) -> None:
        count = len(messages.tag)
        listed = [messages]
        if (questions.tag == ANY).any():  # a message is then in two queues
            listed.append(messages._replace(tag=np.full_like(messages.tag, ANY)))
        comm, dest, source, tag = map(np.concatenate, zip(*listed, questions, strict=True))
        entries = count * len(listed)
        # There is a queue for each key. ANY sorts first, so a wildcard's queues follow its own.
        keys = arrays.number_alike(comm, dest, tag, source)
        firsts = lasts = keys[entries:].copy()
        if (questions.source == ANY).any():
            boxes = arrays.number_alike(comm, dest, tag)
            last_of_box = arrays.filled(int(boxes.max()) + 1)
            np.maximum.at(last_of_box, boxes, keys)
            lasts = np.where(questions.source == ANY, last_of_box[boxes[entries:]], firsts)
        self._first_queue = firsts.data
        self._last_queue = lasts.data

        bounds = arrays.offsets(arrays.counts(keys[:entries], int(keys.max(initial=0)) + 1))
        self._heads = bounds[:-1].copy().data
        self._stops = bounds[1:].data
        queued = keys[:entries].argsort(kind="stable").astype(np.int32)
        queued[queued >= count] -= count
        self._queued = queued.data
        self._taken = bytearray(count)

    def first(self, question: int) -> int:
        """The earliest message that waits for a question which names its source, or NONE."""
        return self._head_of(self._first_queue[question])

    def candidates(self, question: int) -> list[int]:
        """The messages that a wildcard could match now: at most one from each sender."""
        queues = range(self._first_queue[question], self._last_queue[question] + 1)
        return [message for queue in queues if (message := self._head_of(queue)) != NONE]

    def take(self, message: int) -> None:
        """Remove a message, so that no later receive or probe finds it."""
        self._taken[message] = True

    def _head_of(self, queue: int) -> int:
        head = self._heads[queue]
        stop = self._stops[queue]
        while head < stop:
            message: int = self._queued[head]
            if not self._taken[message]:
                self._heads[queue] = head
                return message
            head += 1
        self._heads[queue] = head
        return NONE
