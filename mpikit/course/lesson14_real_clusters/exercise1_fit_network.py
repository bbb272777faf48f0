"""Fit a latency and a bandwidth to the times of round trips."""

import numpy as np

from mpikit.course.lesson14_real_clusters import LESSON
from mpikit.course.lesson14_real_clusters.common import ONE_NUMBER
from mpikit.exercises import Attempt, Case, Exercise, Problem, Wrong, rules


def draw_problem(n: int, rng: np.random.Generator) -> Problem:
    """Draw a latency and a bandwidth, and noisy round trips that follow from them."""
    latency = 10 ** rng.uniform(-6, -5)
    bandwidth = 10 ** rng.uniform(9, 10)
    sizes = 8 * 4 ** np.arange(12)
    true = 2 * (latency + sizes / bandwidth)
    # Noise only ever adds time: a little to every trip, and a great deal to a few.
    times = true[:, None] * (1 + rng.uniform(0, 0.03, (len(sizes), 15)))
    for row in times:
        row[rng.choice(len(row), 2, replace=False)] *= rng.uniform(5, 30, 2)
    return Problem(
        shared={"sizes": sizes, "times": times},
        expected={"latency": [ONE_NUMBER], "bandwidth": [ONE_NUMBER]},
        notes={"latency": latency, "bandwidth": bandwidth},
    )


_TOLERANCE = 0.15  # relative
# By what factor each is wrong if a round trip is taken for one message, and how nearly.
_IF_NOT_HALVED = {"bandwidth": 0.5, "latency": 2}
_NEARLY = 0.05


@rules.rule
def fits(attempt: Attempt) -> str | None:
    """Check that both figures are near the true ones, and guess at the mistake if not."""
    for name, factor in _IF_NOT_HALVED.items():
        got = np.asarray(attempt.values[name][0]).item()
        true = attempt.problem.notes[name]
        if abs(got / true - 1) <= _TOLERANCE:
            continue
        if abs(got / true / factor - 1) <= _NEARLY:
            advice = "Did you halve the times? A round trip is two messages."
        elif name == "bandwidth":
            advice = "Read it off the largest size, and leave the disturbed trips out."
        else:
            advice = (
                "Let the smallest sizes decide it, and leave the disturbed trips out. In a plain"
                " straight-line fit, the largest sizes drown the rest."
            )
        return f"`{name}` is {got:.3g}, but should be about {true:.3g}. {advice}"
    return None


_FIT = """
one_way = times.min(axis=1) / 2
slope, latency = np.polyfit(sizes, one_way, 1, w=1 / one_way)
bandwidth = 1 / slope
"""

FIT_NETWORK = Exercise(
    "fit_network",
    "Fit latency and bandwidth",
    lesson=LESSON,
    starter="""
        # Given: sizes (bytes, rising) and times[size, repeat] (seconds for a round trip).
        latency = ...  # seconds
        bandwidth = ...  # bytes a second
    """,
    cases=[Case(1), Case(1), Case(1)],
    problem=draw_problem,
    rules=[fits],
    hints=[
        "A round trip is two messages. A few trips were disturbed, and a mean would feel them.",
        "The smallest message is nearly all latency, and the largest nearly all bytes.",
        "A plain least-squares line minds only the largest sizes, and its intercept is noise. Read"
        " off the two ends instead, or weigh each point by `1 / time`.",
    ],
    solution=_FIT,
    explanation="Noise only adds time, so the quickest trip is the truest. The weights make an"
    " error of 1% count the same at every size. Without them the largest message, thousands of"
    " times slower than the smallest, would decide the latency too.",
    also_right=[
        """
        one_way = np.median(times, axis=1) / 2
        latency = one_way[0]
        bandwidth = sizes[-1] / (one_way[-1] - latency)
        """
    ],
    wrong=[
        Wrong("fits", _FIT.replace(" / 2", "")),
        Wrong("fits", _FIT.replace("times.min", "times.mean")),
    ],
)
