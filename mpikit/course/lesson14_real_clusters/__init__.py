"""Lesson 14: measuring a network, and reading measurements."""

LESSON = "14_real_clusters"
