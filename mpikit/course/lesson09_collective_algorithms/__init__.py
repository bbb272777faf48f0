"""Lesson 09: collectives built from messages, judged on their steps and bytes."""

LESSON = "09_collective_algorithms"
