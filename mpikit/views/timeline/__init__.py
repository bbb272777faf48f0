"""The timeline of a run: a lane for each rank, a bar for each call, an arrow for each message.

layout.py turns a trace into a diagram (diagram.py), whose shapes have no x yet, and quotes.py adds
the code for their tips. picture.py and painter.py turn diagrams into outlines and text, in pixels,
as looks.py says that they look. png.py draws those.

The browser must follow the zoom, so static/picture.js and static/painter.js do the middle step
again, from the same tables. tests/browser/test_painters.py checks that the two agree.
"""
