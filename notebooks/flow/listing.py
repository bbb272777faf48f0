"""Show part of a module without importing it, which would start MPI in the notebook's kernel."""

import ast
import tokenize

from IPython.display import Markdown


def show(path: str, *names: str) -> Markdown:
    """Show the source of these functions, as the file has them now."""
    with tokenize.open(path) as file:
        text = file.read()
    functions = {
        node.name: node for node in ast.parse(text).body if isinstance(node, ast.FunctionDef)
    }
    if missing := [name for name in names if name not in functions]:
        raise ValueError(f"{path} has no function {missing[0]}. It has {', '.join(functions)}.")
    code = "\n\n\n".join(ast.get_source_segment(text, functions[name]) or "" for name in names)
    return Markdown(f"From [{path}]({path}):\n\n```python\n{code}\n```")  # type: ignore[no-untyped-call]
