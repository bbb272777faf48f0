"""Note what changes from call to call at the start of a run, for stepping through it.

notes.py      says which variables differ at each entry and return of a call
contents.py   tells cheaply whether a variable holds what it held before
previews.py   gives the start of a message as a text
targets.py    finds the variable that gets a call's result
budget.py     decides when all that has cost enough
"""
