"""Lesson 10: all-to-all, with equal blocks and unequal ones, and built by hand."""

LESSON = "10_alltoall"
