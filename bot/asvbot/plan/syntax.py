"""Python code without what changes nothing: comments, layout, docstrings, hints and local names."""

import ast
import warnings
from collections.abc import Iterator, Mapping

FunctionNode = ast.FunctionDef | ast.AsyncFunctionDef
Scope = FunctionNode | ast.ClassDef
# With these, code can use any name.
READS_NAMES = frozenset({"globals", "locals", "vars", "eval", "exec"})
_HINTS = ("annotation", "returns", "type_comment", "type_params")


def parse(source: str | bytes) -> ast.Module | None:
    try:
        with warnings.catch_warnings(action="ignore"):  # They are the project's to fix.
            return ast.parse(source)
    except (SyntaxError, ValueError, RecursionError):
        return None


def functions_in(parent: ast.AST, prefix: str = "") -> Iterator[tuple[str, FunctionNode]]:
    """With their dotted names."""
    for node in ast.iter_child_nodes(parent):
        if isinstance(node, FunctionNode):
            yield prefix + node.name, node
        if not isinstance(node, ast.expr):
            inner = f"{prefix}{node.name}." if isinstance(node, Scope) else prefix
            yield from functions_in(node, inner)


def first_line(node: ast.stmt) -> int:
    return min(each.lineno for each in (node, *getattr(node, "decorator_list", ())))


def body_of(node: Scope | ast.Module) -> list[ast.stmt]:
    return node.body[ast.get_docstring(node, clean=False) is not None :]


def names_in(tree: ast.AST, use: type[ast.expr_context] = ast.expr_context) -> list[str]:
    return [n.id for n in ast.walk(tree) if isinstance(n, ast.Name) and isinstance(n.ctx, use)]


def essence(node: object, local: Mapping[str, int] = {}, hints: bool = False) -> str:
    """As `ast.dump`, with a number for each `local` name, and with no inner function's body."""
    if isinstance(node, list):
        return f"[{','.join(essence(each, local, hints) for each in node)}]"
    if isinstance(node, ast.Name | ast.arg):
        name = node.id if isinstance(node, ast.Name) else node.arg
        hint = essence(node.annotation, {}, hints) if hints and isinstance(node, ast.arg) else ""
        return f"{local.get(name, name)}{hint}"
    if isinstance(node, ast.Constant):
        return f"<{node.value:x}>" if type(node.value) is int else f"<{node.value!r}.>"
    if not isinstance(node, ast.AST):
        return f"<{node!r}>"
    if isinstance(node, ast.AnnAssign) and not hints:
        node = ast.Assign([node.target], node.value) if node.value else ast.Pass()
    left_out = () if hints else _HINTS
    fields = {name: value for name, value in ast.iter_fields(node) if name not in left_out}
    if isinstance(node, Scope):
        fields["body"] = body_of(node) if isinstance(node, ast.ClassDef) else None
    # Hints in an inner definition are evaluated at every call of the outer one.
    return type(node).__name__ + essence(
        [*fields.values()], local, hints or isinstance(node, Scope)
    )


def function_essence(node: FunctionNode) -> str:
    """Its parameters keep their names, as do the locals that other code can see."""
    inner = [each for statement in node.body for each in ast.walk(statement)]
    kept = {each.arg for each in ast.walk(node.args) if isinstance(each, ast.arg)}
    for each in inner:
        if isinstance(each, Scope):
            kept.update(names_in(each))
        elif isinstance(each, ast.Global | ast.Nonlocal):
            kept.update(each.names)
    stored = names_in(node, ast.Store) if READS_NAMES.isdisjoint(names_in(node)) else []
    numbers = {name: at for at, name in enumerate(dict.fromkeys(stored)) if name not in kept}
    head = essence([node.args, node.decorator_list])
    return type(node).__name__ + head + essence(body_of(node), numbers)
