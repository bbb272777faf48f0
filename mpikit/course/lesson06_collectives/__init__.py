"""Lesson 06: every rank calls a collective, and all in the same order."""

LESSON = "06_collectives"
