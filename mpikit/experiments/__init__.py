"""Experiments in a notebook, each of which runs a program several times.

timelines.py  `compare` puts runs on one axis, and `interact` reruns one with sliders
timing.py     `scaling` times one on several numbers of ranks
subjects.py   what they are given: a program, or a Run that stands for its program
"""
