"""Pictures, tables and text that show a run. Nothing here runs a program.

scene.py gathers the timeline (timeline/) and the tables (panels/) of a run as plain data. widget.py
shows a scene in a notebook, with the scripts in static/, and report.py decides what appears under a
cell. docs/views.md says how to add a shape or a table.
"""
