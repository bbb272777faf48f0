"""Lesson 05: a probe reads the envelope, and starts no receive."""

LESSON = "05_probing"
