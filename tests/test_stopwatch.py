"""A suspension uses up no time-out."""

import os
import signal
import subprocess
import sys
import time

from mpikit.stopwatch import Stopwatch

SUSPENDS_ITSELF = """
import os, signal, time
from mpikit.stopwatch import Stopwatch
began, stopwatch = time.monotonic(), Stopwatch()
os.kill(os.getpid(), signal.SIGSTOP)
print(time.monotonic() - began - stopwatch.elapsed())
"""


def test_a_suspension_is_left_out():
    with subprocess.Popen([sys.executable, "-c", SUSPENDS_ITSELF], stdout=subprocess.PIPE) as child:
        os.waitpid(child.pid, os.WUNTRACED)
        time.sleep(0.6)
        child.send_signal(signal.SIGCONT)
        assert float(child.stdout.read()) > 0.45


def test_waiting_counts_although_nobody_reads_the_stopwatch():
    stopwatch = Stopwatch()
    time.sleep(0.6)
    assert stopwatch.elapsed() > 0.2


def test_a_call_that_holds_the_gil_counts():
    stopwatch = Stopwatch()
    began = time.thread_time()
    sum(range(20_000_000))
    used = time.thread_time() - began
    assert stopwatch.elapsed() > 0.9 * used
