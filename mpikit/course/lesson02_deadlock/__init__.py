"""Lesson 02: deadlock, and exchanges that need no buffering."""

LESSON = "02_deadlock"
