"""Finds the functions in a source file: Python, Cython, C, C++, CUDA, Rust or Fortran."""

import ast
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from asvbot.plan import syntax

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
    # Equal for two that differ only in comments or layout, or in Python's hints and local names.
    code: str
    # The lines that set the module's constants that it reads, which `code` includes.
    constants: tuple[int, ...] = ()


def without_arguments(name: str) -> str:
    """A symbol without those of its template or call, or what a compiler has added."""
    name = re.sub(r"(\.(constprop|part|isra|cold|lto_priv|_omp_fn)[.\d]*)+$", "", name)
    while (plainer := re.sub(r"(?<=\w)<[^<>]*>", "", name)) != name:
        name = plainer
    return name.replace("(anonymous namespace)::", "").partition("(")[0]


def short_name(name: str) -> str:
    return re.split(r"::|\.", without_arguments(name))[-1]


def definitions(path: str, source: str) -> list[Definition]:
    """None for a file that cannot be read as code."""
    source = source.removeprefix("\ufeff") if len(source) <= _MOST_CHARACTERS else ""
    try:
        return list(_python(ast.parse(source)) if path.endswith(".py") else _native(path, source))
    except (SyntaxError, ValueError, RecursionError):
        return []


def _python(module: ast.Module) -> Iterator[Definition]:
    constants: dict[str, list[ast.expr]] = defaultdict(list)
    for statement in module.body:
        if isinstance(statement, ast.Assign | ast.AnnAssign) and statement.value:
            for name in syntax.names_in(statement, ast.Store):
                constants[name].append(statement.value)
    for name, node in syntax.functions_in(module):
        arguments = [each.arg for each in ast.walk(node) if isinstance(each, ast.arg)]
        own = dict.fromkeys([*arguments, *syntax.names_in(node, ast.Store)])
        read = [v for n in syntax.names_in(node) if n not in own for v in constants.get(n, ())]
        numbers = {name: number for number, name in enumerate(own)}
        code = syntax.essence([node.args, node.decorator_list, syntax.body_of(node)], numbers)
        lines = {n for each in read for n in range(each.lineno, (each.end_lineno or 0) + 1)}
        first, last = syntax.first_line(node), node.end_lineno or 0
        yield Definition(name, first, last, code + syntax.essence(read), tuple(lines))


def _native(path: str, source: str) -> Iterator[Definition]:
    import lizard  # It would slow the start of every run.

    lines = source.split("\n")
    if path.endswith(_CYTHON):
        path, source = "cython.py", _CYTHON_FUNCTION.sub(r"\1def \2(", source)
    for each in lizard.analyze_file.analyze_source_code(path, source).function_list:
        text = "\n".join(lines[each.start_line - 1 : each.end_line])
        code = "".join((text if path.endswith(".py") else _COMMENT.sub("", text)).split())
        yield Definition(each.name, each.start_line, each.end_line, code)
