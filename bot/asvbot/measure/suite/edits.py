"""Whether head edits a benchmark's own code."""

import ast

from asvbot.measure.process.worker.messages import Entry


def is_edited(before: Entry, after: Entry) -> bool:
    """Comments, docstrings and layout do not count. A new `version` does."""
    if before.code == after.code:
        return before.version != after.version
    return _syntax(before.code) != _syntax(after.code)


def _syntax(code: str) -> str:
    try:
        tree = ast.parse("if True:\n" * code[:1].isspace() + code)  # A method comes indented.
    except (SyntaxError, ValueError, RecursionError):
        return code
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) and ast.get_docstring(node):
            del node.body[0]
    return ast.dump(tree)
