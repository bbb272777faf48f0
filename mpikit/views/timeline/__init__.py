"""The timeline of a run: a lane for each rank, a bar for each call, an arrow for each message.

layout.py turns a trace into a diagram (diagram.py), whose shapes have no x yet. It has bars.py,
tracks.py and arrows.py add their shapes to a sheet (sheet.py). For those, lanes.py gives the
heights, words.py the labels and tips, quotes.py the code in the tips, and epochs.py the epochs.
key.py words the key, and steps.py spaces out the logical clock, which timings.py holds.

A diagram of a long run draws only a part of it (part.py). overview.py chooses that part, folds.py
adds a bar for each series of other calls, and axis.py squeezes the time that those take.

picture.py and painter.py turn diagrams into outlines and text, in pixels, as looks.py says that
they look, and fitting.py fits the labels in. png.py draws those.

The browser must follow the zoom, so static/picture.js and static/painter.js do the middle step
again, from the same tables. tests/browser/test_painters.py checks that the two agree.
"""
