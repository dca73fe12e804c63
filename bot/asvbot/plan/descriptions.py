"""Hints and docstrings change nothing, unless some code is handed their function and reads them."""

import ast
from collections.abc import Iterable, Iterator

from asvbot.model import SideName
from asvbot.plan.differences import Differences
from asvbot.plan.outline import callee
from asvbot.plan.syntax import FunctionNode
from asvbot.plan.trace import Trace

_READ_NO_HINTS = ("isinstance", "issubclass", "super", "cast", "map", "filter", "type")


def descriptions_read(differences: Differences, side: SideName, trace: Trace) -> Iterator[str]:
    edits = list(filter(None, map(differences.edit, trace.modules)))
    hints = {name for edit in edits for name in edit.hints}
    docstrings = {name for edit in edits for name in edit.docstrings if name}
    for key in (key for key in trace.modules if key.startswith(differences.own)):
        content = differences.content(side, key) if edits else b""
        names = hints | docstrings if b"doc" in content else hints
        outline = any(n.encode() in content for n in names) and differences.outline(side, key)
        if not outline:
            continue
        entered = {each.node for each in outline.functions_at(trace.entered.get(key, ()))}
        for node in _that_ran(outline.tree, entered):
            if isinstance(node, ast.Call) and callee(node) not in _READ_NO_HINTS:
                changed = hints | docstrings if "doc" in callee(node) else hints
                read = changed & _names([*node.args, *(each.value for each in node.keywords)])
            elif isinstance(node, ast.Attribute):
                changed = {"__doc__": docstrings, "__annotations__": hints}.get(node.attr, set())
                read = changed & _names([node.value])
            else:
                continue
            yield from (f"{key} may read the hints or the docstring of {n}" for n in sorted(read))


def _that_ran(node: ast.AST, entered: set[FunctionNode]) -> Iterator[ast.AST]:
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, FunctionNode) or child in entered:
            yield child
            yield from _that_ran(child, entered)


def _names(nodes: Iterable[ast.expr]) -> set[str]:
    return {callee(each) for each in nodes if isinstance(each, ast.Name | ast.Attribute)}
