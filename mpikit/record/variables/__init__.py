"""Look at the program's variables, without running any of its code.

visible.py    lists the learner's variables that a frame can see
summaries.py  turns a value into a short text
"""
