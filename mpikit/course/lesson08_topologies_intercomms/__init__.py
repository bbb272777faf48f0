"""Lesson 08: Cartesian grids, derived datatypes and intercommunicators."""

LESSON = "08_topologies_intercomms"
