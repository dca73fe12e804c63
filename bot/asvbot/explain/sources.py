"""Finds the functions in a source file: Python, Cython, C, C++, CUDA, Rust or Fortran."""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass

import lizard

NATIVE = tuple(
    ".c .cc .cpp .cxx .h .hh .hpp .hxx .cu .cuh .inl .rs .f .f90 .pyx .pxi .pxd".split()  # noqa: SIM905
)
_CYTHON = (".pyx", ".pxi", ".pxd")
_CYTHON_FUNCTION = re.compile(r"^([ \t]*)cp?def [^=:#(\n]*?(\w+)\(", re.MULTILINE)
_COMMENT = re.compile(r"//.*|/\*(?s:.*?)\*/")
_MOST_CHARACTERS = 2_000_000


@dataclass(frozen=True)
class Definition:
    name: str
    first: int
    last: int
    # Equal for two that differ only in their comments and layout.
    code: str


def short_name(name: str) -> str:
    """Without its class, its template's arguments, or what a compiler has added."""
    name = re.sub(r"(\.(constprop|part|isra|cold|lto_priv|_omp_fn)[.\d]*)+$", "", name)
    while not name.startswith("<") and (plainer := re.sub(r"<[^<>]*>", "", name)) != name:
        name = plainer
    return re.split(r"::|\.", name.replace("(anonymous namespace)", "").partition("(")[0])[-1]


def definitions(path: str, source: str) -> list[Definition]:
    """None for a file that cannot be read as code."""
    source = source.removeprefix("\ufeff") if len(source) <= _MOST_CHARACTERS else ""
    try:
        return list(
            _python(ast.parse(source), "") if path.endswith(".py") else _native(path, source)
        )
    except (SyntaxError, ValueError, RecursionError):
        return []


def _python(parent: ast.AST, prefix: str) -> Iterator[Definition]:
    for node in ast.iter_child_nodes(parent):
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            first = min(each.lineno for each in (node, *node.decorator_list))
            body = node.body[ast.get_docstring(node) is not None :]
            code = "".join(map(ast.dump, (node.args, *node.decorator_list, *body)))
            yield Definition(prefix + node.name, first, node.end_lineno or first, code)
        is_scope = isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef)
        yield from _python(node, f"{prefix}{vars(node)['name']}." if is_scope else prefix)


def _native(path: str, source: str) -> Iterator[Definition]:
    lines = source.split("\n")
    if path.endswith(_CYTHON):
        path, source = "cython.py", _CYTHON_FUNCTION.sub(r"\1def \2(", source)
    for each in lizard.analyze_file.analyze_source_code(path, source).function_list:
        text = "\n".join(lines[each.start_line - 1 : each.end_line])
        code = "".join((text if path.endswith(".py") else _COMMENT.sub("", text)).split())
        yield Definition(each.name, each.start_line, each.end_line, code)
