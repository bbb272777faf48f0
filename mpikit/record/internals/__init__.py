"""The private parts of other projects that ranks use, with one module for each project.

docs/architecture.md lists what each use gives, and how it would fail.
"""
