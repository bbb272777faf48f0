"""What a rank imports as `tqdm.notebook`: bars made of text, since widgets cannot work there."""

from typing import Any

import tqdm.std as std


class TextBar(std.tqdm):  # type: ignore[type-arg]
    """A text bar that takes the arguments of the widget."""

    def __init__(self, *args: Any, display: bool = True, **kwargs: Any) -> None:
        if not isinstance(kwargs.get("ncols"), int):  # the widget takes a width such as "100%"
            kwargs.pop("ncols", None)
        super().__init__(*args, **kwargs)


def tnrange(*args: int, **kwargs: Any) -> TextBar:
    """Return a bar over `range(*args)`."""
    return TextBar(range(*args), **kwargs)


tqdm = tqdm_notebook = TextBar
trange = tnrange
