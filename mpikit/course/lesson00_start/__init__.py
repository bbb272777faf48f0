"""Lesson 00: every rank runs the same text, in its own memory."""

LESSON = "00_start"
