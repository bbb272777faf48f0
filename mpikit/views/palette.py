"""The colours of all views, and the colour and letter of each communicator.

A view names a colour by its number, which is called an ink. The theme says which colour that is.
"""

from functools import cache
from string import ascii_uppercase
from typing import NamedTuple

from mpikit.trace.model import Communicator, Trace

# The inks with a fixed meaning. Those that tell communicators or ranks apart follow them.
FOREGROUND = 0
GREY = 1
ALARM = 2
HIGHLIGHT = 3
_FIRST_SERIES_INK = 4


class Theme(NamedTuple):
    """The colour of the background, and that of each ink."""

    background: str
    colours: list[str]


# The first row has the fixed inks and COMM_WORLD's. The series starts from Okabe and Ito's colours,
# which colour-blind readers can tell apart. From the sixth on, each is the colour that is furthest
# from all before it, in the Oklab space and in both themes. None is near red, grey or that blue.
_LIGHT = """
    #1c2128 #6e7781 #cf2a1f #ffd84d #0072b2
    #d68f00 #009e73 #c4669c #6a58c4 #8a8a1f #760357 #1a06c4 #ca06db #25d43a #3d3975 #17d0d8
    #0a5954 #7900a7 #267010 #ba116d #95572e #611af8 #b994f8 #844c7c #90c88f #d7a48b #33a803
    #d363de #b77c5e #a04ab3 #5f3244 #0063eb #4610a5 #6aada3 #a0c934 #047b62 #cdb75b #0a46a2
    #d93ba6 #676635 #0b5112 #0cd890 #99138f #9916e1 #6b2e04 #6b2c81 #60b561 #e28cb2 #5b5392
    #a8a06d #922b5b #4f8d2b #17c2f9 #6c02cf #2517f8 #9e7112 #844ae3 #4c3ea6 #b34a77 #2bbe9b
    #b481c8 #759864 #7a47a2 #9b61a1 #ca7312 #455326 #af60ea #4407ce #b82cac
"""
_DARK = """
    #eef1f4 #9aa4af #ff6b5e #806600 #56b4e9
    #f0b429 #2fc79b #e391be #a598f0 #c4c44a #9e3379 #2d45ee #ef53fe #5bfb63 #5d5a9a #57f5fd
    #377c76 #9e3cce #4b943a #e4458f #bb7950 #7c6afc #d6c3fc #a96ea0 #b3edb2 #fdc8ae #5dcd41
    #f48efe #dd9f80 #c56ed9 #835264 #4c8efb #6441ce #8ed1c7 #c4ee60 #3d9f84 #f2db80 #316aca
    #ff69c9 #898957 #347435 #54feb3 #c143b4 #ba59fe #90502c #8e50a6 #84da84 #ffb6d5 #7d75b8
    #ccc48f #ba4f7d #72b151 #9de0ff #8d44f8 #4468fa #c29540 #a379fb #6c62cd #db6d9a #5ce4bf
    #d9a5ee #97bc86 #9e6bc8 #c084c6 #f19744 #667647 #cc90ff #5e46f9 #e056d2
"""
THEMES = {"light": Theme("#ffffff", _LIGHT.split()), "dark": Theme("#111111", _DARK.split())}
INKS = range(len(THEMES["light"].colours))
BADGE_INKS = INKS[_FIRST_SERIES_INK + 1 :]  # for all communicators but COMM_WORLD


def series_ink(index: int) -> int:
    """Return the ink of the index-th rank or other item. After 65, the inks repeat."""
    series = INKS[_FIRST_SERIES_INK:]
    return series[index % len(series)]


def rgb(ink: int, theme: str = "light") -> bytes:
    """Return an ink's levels of red, green and blue."""
    return bytes.fromhex(THEMES[theme].colours[ink].removeprefix("#"))


@cache
def shade(ink: int, strength: float, theme: str = "light") -> str:
    """Mix an ink with the background, and return "#rrggbb". Strength 0 is the background alone."""
    background = bytes.fromhex(THEMES[theme].background.removeprefix("#"))
    levels = [
        round(front * strength + back * (1 - strength))
        for front, back in zip(rgb(ink, theme), background, strict=True)
    ]
    return "#" + bytes(levels).hex()


class Badge(NamedTuple):
    """What marks a communicator in every view. The letter is there so that colour is not needed."""

    ink: int
    letter: str


Badges = dict[Communicator, Badge]
WORLD_BADGE = Badge(series_ink(0), "")


def assign_badges(trace: Trace, taken: int = 0) -> Badges:
    """Give a badge to each communicator, window and file that the run made or used, but COMM_WORLD.

    Those that one line made, such as the parts of a `Split`, get neighbouring letters. `taken` is
    the number of badges that other runs in the same picture have.
    """
    comms = {comm.id: comm for comm in trace.communicators if comm.parent}
    comms |= {op.comm.id: op.comm for lane in trace.lanes for op in lane.operations}
    by_name: dict[str, list[Communicator]] = {}
    for comm in comms.values():
        if not comm.is_world:
            by_name.setdefault(comm.name, []).append(comm)
    ordered = [comm for siblings in by_name.values() for comm in siblings]
    return {
        comm: Badge(BADGE_INKS[index % len(BADGE_INKS)], _letter(index))
        for index, comm in enumerate(ordered, taken)
    }


def _letter(index: int) -> str:
    """Count A to Z, then A1 to Z1, and so on."""
    rounds, place = divmod(index, len(ascii_uppercase))
    return f"{ascii_uppercase[place]}{rounds or ''}"
