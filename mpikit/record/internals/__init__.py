"""Private parts of the projects that ranks are built on, with one module for each project.

docs/architecture.md lists what each use gives, and how it would fail.
"""
