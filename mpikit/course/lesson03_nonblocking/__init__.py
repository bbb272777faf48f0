"""Lesson 03: starting transfers without blocking, and completing them."""

LESSON = "03_nonblocking"
