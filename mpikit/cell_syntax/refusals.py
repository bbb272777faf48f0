"""The magics that cannot work on the ranks, each with the reason."""

from mpikit.cell_syntax.escapes import Magic

_OF_THE_NOTEBOOK = "it belongs to the notebook. Put it in a cell of its own."
_NO_KEYBOARD = "it needs a keyboard, and the ranks have none. Use print to look at values."
_NO_SCREEN = "they cannot open windows or widgets. Figures appear under the cell without it."

_NAMES_BY_REASON = {
    _OF_THE_NOTEBOOK: """
        assert_passed autopx cluster exercise exercises hint mpi progress px pxconfig pxresult
        solution load loadpy notebook recall rep rerun
    """,
    _NO_KEYBOARD: "debug edit pdb",
    _NO_SCREEN: "gui qtconsole",
}
_REASONS = {name: reason for reason, names in _NAMES_BY_REASON.items() for name in names.split()}
_BACK_ENDS = ("inline", "agg", "--list", "-l")  # what %matplotlib may be given


def check(magic: Magic) -> None:
    """Raise SyntaxError if this use of a magic cannot work."""
    name = magic.name.lstrip("%")
    first_word = next(iter(magic.arguments.partition("#")[0].split()), "")
    if name in _REASONS:
        raise magic.error(f"{magic.name} cannot work on the ranks: {_REASONS[name]}")
    refused = f"{magic.name} {first_word} cannot work on the ranks"
    if name in ("load_ext", "reload_ext") and first_word == "mpikit":
        raise magic.error(f"{refused}: {_OF_THE_NOTEBOOK}")
    if name == "matplotlib" and first_word and first_word.lower() not in _BACK_ENDS:
        raise magic.error(f"{refused}: {_NO_SCREEN}")
