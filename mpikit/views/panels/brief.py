"""Shorten the values of a table, so that those that differ still look different."""

import re
from collections import Counter
from collections.abc import Collection

from mpikit.trace.events import CHECKSUM_MARK

_FRACTION = re.compile(r"\d+\.\d+")
_IDLE_ENDING = re.compile(r"\.?0*…|\.0\b")  # 1.0 and 1.000… look alike
_DIGITS = range(4, 16)  # significant ones, after which a fraction may be cut
_LEAST_CUT = 3  # digits; it is not worth cutting off fewer
_LONGEST = 32  # characters
_KEPT_AT_EACH_END = 14


def shorten(values: Collection[str]) -> dict[str, str]:
    """Return a short text for each of these logged values. No two texts are the same.

    "…" stands for a part that is left out. Values that differ only in what was not logged are
    numbered: "#1", "#2".
    """
    whole = {value: value.partition(CHECKSUM_MARK)[0] for value in values}
    cut = _cut_fractions(set(whole.values()))
    clipped = Counter(map(_clip, cut.values()))
    short = {}
    for value, text in whole.items():
        brief = _clip(cut[text])
        short[value] = brief if clipped[brief] == 1 else cut[text]
    alike = Counter(short.values())
    numbers: Counter[str] = Counter()
    for value, text in short.items():
        if alike[text] > 1:
            numbers[text] += 1
            short[value] = f"{text} #{numbers[text]}"
    return short


def _cut_fractions(texts: set[str]) -> dict[str, str]:
    """Cut the long fractions in these texts to the fewest digits that keep the texts apart."""
    for digits in _DIGITS:
        cut = {text: _cut(text, digits) for text in texts}
        if len({_IDLE_ENDING.sub("", text) for text in cut.values()}) == len(texts):
            return cut
    return {text: text for text in texts}


def _cut(text: str, digits: int) -> str:
    def brief(found: re.Match[str]) -> str:
        number = found[0]
        zeros = len(number) - len(number.lstrip("0."))
        length = max(digits + (zeros or 1), number.index(".") + 2)
        return number if len(number) < length + _LEAST_CUT else f"{number[:length]}…"

    has_string = "'" in text or '"' in text
    return text if has_string else _FRACTION.sub(brief, text)


def _clip(text: str) -> str:
    if len(text) <= _LONGEST:
        return text
    return f"{text[:_KEPT_AT_EACH_END]}…{text[-_KEPT_AT_EACH_END:]}"
