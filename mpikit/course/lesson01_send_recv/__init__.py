"""Lesson 01: blocking messages, their envelopes and their buffers."""

LESSON = "01_send_recv"
