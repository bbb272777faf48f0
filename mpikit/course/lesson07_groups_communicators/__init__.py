"""Lesson 07: a group is an ordered set, and a communicator is a group with a context."""

LESSON = "07_groups_communicators"
