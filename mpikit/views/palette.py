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
    #d68f00 #009e73 #c4669c #6a58c4 #8a8a1f #760876 #4ad952 #08553c #0430b8 #70394e #b04ad4
    #55ccd2 #a16341 #3f4273 #b20667 #93c791 #1f7101 #d09e85 #5806aa #c2a1df #55a31e #d441ae
    #02d89a #804a8d #733204 #547a4c #9fca13 #c9b870 #155569 #d077d8 #3e5fe2 #363898 #7f0f50
    #0c8683 #7a36a9 #de6f0e #a0895a #e298b3 #a33886 #462fc3 #3c5706 #77692c #5aa99a #57307f
    #d8478a #9e199f #9c486b #9f61c2 #79c867 #78a065 #783ed3 #9c74ac #a26f0e #d5b61f #61589c
    #f56ee6 #adc35e #6a2b63 #8b9fef #05b65d #52c9a8 #5c8a30 #734f2c #62466d
"""
_DARK = """
    #eef1f4 #9aa4af #ff6b5e #806600 #56b4e9
    #f0b429 #2fc79b #e391be #a598f0 #c4c44a #9c389b #74fe78 #34785c #2459e1 #945a70 #d670fb
    #7df1f7 #c78563 #606397 #dc4089 #b6ecb4 #469534 #f6c2a7 #783ed2 #e4c8fe #78c84b #fc68d3
    #53fdbe #a56db1 #99542d #769e6e #c2f04e #eedc93 #3c778d #f69afe #6489f9 #535cbf #a73a72
    #43aaa6 #9d5cd0 #fc9a5b #c5ac7c #ffc1d7 #ca5daa #6359ec #5c7a31 #9a8b4f #7ecdbe #7953a5
    #fe72ad #c548c5 #c36b8e #c384e8 #9cee8a #9bc487 #9a65fb #c197d2 #c7923e #fada53 #827bc2
    #fcb2f1 #d0e883 #8f4d87 #b5c6ff #4bdb80 #7aeecc #7eae55 #97714d #846790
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
    comms |= {op.comm.id: op.comm for op in trace.all_operations.one_of_each_sort()}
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
