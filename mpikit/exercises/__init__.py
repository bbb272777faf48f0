"""Exercises that check themselves. docs/exercises.md shows how to write one."""

from mpikit.exercises import rules
from mpikit.exercises.checker import Failure, Verdict, check
from mpikit.exercises.model import Attempt, Case, Exercise, Problem, Rule, Wrong
from mpikit.exercises.values import Close, Satisfies

__all__ = [
    "Attempt",
    "Case",
    "Close",
    "Exercise",
    "Failure",
    "Problem",
    "Rule",
    "Satisfies",
    "Verdict",
    "Wrong",
    "check",
    "rules",
]
