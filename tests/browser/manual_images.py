"""Take the manual's pictures in JupyterLab:  PYTHONPATH=tests python -m browser.manual_images"""

import io
import tempfile
from pathlib import Path

from PIL import Image

from browser import harness

IMAGES = Path(__file__).parents[2] / "docs" / "images"
WINDOW = {"width": 1120, "height": 860}

HALO = """\
%%mpi -n 3
u = np.array([0, 10 * rank + 1, 10 * rank + 2, 0])
left = rank - 1 if rank > 0 else MPI.PROC_NULL
right = rank + 1 if rank < size - 1 else MPI.PROC_NULL
requests = [
    comm.Irecv(u[0:1], source=left),
    comm.Irecv(u[3:4], source=right),
    comm.Isend(u[1:2], dest=left),
    comm.Isend(u[2:3], dest=right),
]
MPI.Request.Waitall(requests)"""

DEADLOCK = """\
%%mpi -n 3 --expect deadlock
left = (rank - 1) % size
right = (rank + 1) % size
token = comm.recv(source=left)
comm.send(rank, dest=right)"""

GRID = """\
%%mpi -n 6 --view grid
grid = comm.Create_cart([2, 3], periods=[False, True])
for direction, length in enumerate([100, 50]):
    for shift in (-1, 1):
        source, dest = grid.Shift(direction, shift)
        grid.Sendrecv_replace(np.zeros(length), dest, source=source)
grid.Free()"""

# How long a frame of the animation stays, in milliseconds
LONG = 2500
SHORT = 450


def photograph(place):
    place.page.wait_for_timeout(300)  # for the next drawing
    return Image.open(io.BytesIO(place.screenshot())).convert("RGB")


def tour(cell):
    """Yield each frame and its duration: the timeline, a pointer on a message, and every step."""
    canvas = harness.drawn(cell)
    yield photograph(cell), LONG
    canvas.hover(position=harness.middle(cell, "message"))
    yield photograph(cell), LONG
    cell.get_by_text("Step through").click()
    board = cell.locator(".mpikit")
    steps = int(cell.get_by_role("slider", name="Event").get_attribute("max"))
    for step in range(1, steps + 1):
        cell.get_by_role("button", name="Next event").click()
        yield photograph(board), LONG if step == steps else SHORT


def save_animation(frames, path):
    """Write the frames as a GIF, each in the middle of the same white page."""
    pictures, durations = zip(*frames, strict=True)
    width = max(picture.width for picture in pictures)
    height = max(picture.height for picture in pictures)
    strip = Image.new("RGB", (width, height * len(pictures)), "white")
    for index, picture in enumerate(pictures):
        strip.paste(picture, ((width - picture.width) // 2, index * height))
    strip = strip.quantize()  # with one palette, the file holds only what each frame changes
    pages = [strip.crop((0, top, width, top + height)) for top in range(0, strip.height, height)]
    pages[0].save(path, save_all=True, append_images=pages[1:], duration=durations, loop=0)


def main():
    with (
        tempfile.TemporaryDirectory() as home,
        harness.chromium() as browser,
        harness.jupyterlab(browser, Path(home)) as lab,
    ):
        lab.page.set_viewport_size(WINDOW)
        lab.new("pictures.ipynb")
        lab.run("%load_ext mpikit")
        save_animation(tour(lab.run(HALO)), IMAGES / "tour.gif")
        photograph(lab.run(DEADLOCK)).save(IMAGES / "deadlock.png")
        photograph(lab.run(GRID).locator(".mpikit-panel")).save(IMAGES / "grid.png")


if __name__ == "__main__":
    main()
