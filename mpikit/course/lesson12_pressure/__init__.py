"""Lesson 12: the three pieces of a pressure solver."""

LESSON = "12_pressure"
