"""Lesson 04: when a message moves, and how to overlap it with work."""

LESSON = "04_progress"
