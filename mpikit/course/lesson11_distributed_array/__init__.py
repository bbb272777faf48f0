"""Lesson 11: updates to a distributed array, by a server, in a batch and through a window."""

LESSON = "11_distributed_array"
