"""Whether head edits a benchmark's own code."""

from asvbot.measure.process.worker.messages import Entry
from asvbot.plan import syntax


def is_edited(before: Entry, after: Entry) -> bool:
    """Comments, docstrings and layout do not count. A new `version` does."""
    if before.code == after.code:
        return before.version != after.version
    return _syntax(before.code) != _syntax(after.code)


def _syntax(code: str) -> object:
    tree = syntax.parse("if True:\n" * code[:1].isspace() + code)  # A method comes indented.
    if tree is None:
        return code
    bodies = [syntax.essence(syntax.body_of(node)) for _, node in syntax.functions_in(tree)]
    return syntax.essence(tree), bodies
