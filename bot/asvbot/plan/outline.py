"""A Python file as its functions, and the statements that run when it is imported."""

import ast
import difflib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from asvbot.plan import syntax
from asvbot.plan.syntax import FunctionNode, Scope, essence

# Calls and decorators that only make a value.
_PURE = frozenset(
    """
    bool bytes complex dict float frozenset int len list object set slice sorted str tuple type
    isinstance hasattr min max sum ord chr super compile escape join format split splitlines strip
    encode lower upper keys values items union get maketrans getLogger Path Decimal Fraction
    timedelta partial attrgetter itemgetter namedtuple defaultdict OrderedDict MappingProxyType
    TypeVar ParamSpec NewType NamedTuple TypedDict cast auto field Lock RLock
    property setter getter deleter cached_property staticmethod classmethod abstractmethod
    cache lru_cache wraps contextmanager asynccontextmanager total_ordering dataclass unique
    overload override final runtime_checkable
    """.split()  # noqa: SIM905
)
_NEVER_TRUE = ("TYPE_CHECKING", "typing.TYPE_CHECKING", "t.TYPE_CHECKING", "__name__ == '__main__'")


@dataclass(frozen=True)
class Function:
    name: str
    node: FunctionNode

    @cached_property
    def code(self) -> str:
        return syntax.function_essence(self.node)

    @cached_property
    def names(self) -> frozenset[str]:
        return frozenset(name for each in self.node.body for name in syntax.names_in(each))

    @cached_property
    def words(self) -> frozenset[str]:
        return _words(self.node.body)


@dataclass(frozen=True)
class Statement:
    code: str
    lines: range
    # The names that it reads, and the attributes and strings that it holds.
    names: frozenset[str] = frozenset()
    words: frozenset[str] = frozenset()
    # What it defines in its module, and as attributes of a class.
    binds: frozenset[str] = frozenset()
    attributes: frozenset[str] = frozenset()
    # It has no other effect than that.
    is_inert: bool = True


@dataclass(frozen=True)
class Outline:
    tree: ast.Module

    @cached_property
    def functions(self) -> list[Function]:
        return [Function(name, node) for name, node in syntax.functions_in(self.tree)]

    @cached_property
    def statements(self) -> list[Statement]:
        return list(_statements(self.tree.body, ""))

    @cached_property
    def reads_docstrings(self) -> bool:
        nodes = ast.walk(self.tree)
        return any("__doc__" in (getattr(n, "id", ""), getattr(n, "attr", "")) for n in nodes)

    @cached_property
    def docstrings(self) -> set[tuple[str, str | None]]:
        scopes = (each for each in ast.walk(self.tree) if isinstance(each, Scope | ast.Module))
        return {
            (getattr(each, "name", ""), ast.get_docstring(each, clean=False)) for each in scopes
        }

    @cached_property
    def hints(self) -> set[tuple[str, str]]:
        """A class has those of its `__init__`."""
        return {
            (
                f.name.removesuffix(".__init__").rpartition(".")[2],
                essence([f.node.args, f.node.returns], hints=True),
            )
            for f in self.functions
        }

    def functions_at(self, lines: Iterable[int]) -> list[Function]:
        """The innermost around each line. A lambda counts as the code that holds it."""
        return [self._by_line[line] for line in lines if line in self._by_line]

    @cached_property
    def _by_line(self) -> dict[int, Function]:
        return {
            line: each
            for each in self.functions
            for line in range(syntax.first_line(each.node), (each.node.end_lineno or 0) + 1)
        }


@dataclass(frozen=True)
class Edit:
    """What differs between two versions of a file."""

    functions: frozenset[str]
    statements: Sequence[Statement]
    # The short names of the functions and classes whose hints differ, and whose docstrings do.
    hints: frozenset[str] = frozenset()
    docstrings: frozenset[str] = frozenset()

    @property
    def changes_code(self) -> bool:
        return bool(self.functions or self.statements)

    def __bool__(self) -> bool:
        return bool(self.changes_code or self.hints or self.docstrings)


def edit_between(base: Outline, head: Outline) -> Edit:
    def codes(outline: Outline) -> set[tuple[str, int, str]]:
        """A name may be defined more than once, as under `if` and `else`."""
        real = [
            f for f in outline.functions if "overload" not in map(callee, f.node.decorator_list)
        ]
        names = [each.name for each in real]
        return {(f.name, names[:at].count(f.name), f.code) for at, f in enumerate(real)}

    before, after = base.statements, head.statements
    old, new = ([each.code for each in side] for side in (before, after))
    matcher = difflib.SequenceMatcher(None, old, new, autojunk=False)
    statements = [
        statement
        for kind, start, end, head_start, head_end in matcher.get_opcodes()
        if kind != "equal"
        for statement in (*before[start:end], *after[head_start:head_end])
    ]
    if base.docstrings != head.docstrings and (base.reads_docstrings or head.reads_docstrings):
        doc = frozenset({"__doc__"})
        statements.append(Statement("", range(0), binds=doc, attributes=doc))
    return Edit(
        frozenset(name for name, _, _ in codes(base) ^ codes(head)),
        statements,
        frozenset(name for name, _ in base.hints ^ head.hints),
        frozenset(name for name, _ in base.docstrings ^ head.docstrings),
    )


def _statements(body: Sequence[ast.stmt], owner: str) -> Iterator[Statement]:
    """`owner` is the outermost class that they are in."""
    for node in body:
        is_text = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
        if is_text or isinstance(node, ast.Pass):
            continue
        if isinstance(node, ast.If):
            is_dead = ast.unparse(node.test) in _NEVER_TRUE
            yield from _under(_read([node.test], node), [] if is_dead else node.body, owner, "if")
            yield from _under(_read([node.test], node), node.orelse, owner, "else")
        elif isinstance(node, ast.Try):
            header = _read([each.type for each in node.handlers if each.type], node)
            blocks = (
                node.body,
                *(each.body for each in node.handlers),
                node.orelse,
                node.finalbody,
            )
            for number, block in enumerate(blocks):
                yield from _under(header, block, owner, f"try {number}")
        elif isinstance(node, ast.ClassDef):
            header = _read([*node.bases, *node.keywords], node, node.decorator_list)
            yield replace(
                header,
                code=f"class {node.name}{header.code}",
                lines=range(header.lines.start, node.body[0].lineno + 1),
                binds=frozenset({owner or node.name}),
                attributes=frozenset({"__subclasses__"} if node.bases else ()),
            )
            for each in _statements(node.body, owner or node.name):
                yield replace(each, code=f"{node.name}.{each.code}")
        else:
            yield from _simple(node, owner)


def _under(header: Statement, body: list[ast.stmt], owner: str, label: str) -> Iterator[Statement]:
    for each in _statements(body, owner):
        yield replace(
            each,
            code=f"{label} {header.code} {each.code}",
            lines=range(header.lines.start, each.lines.stop),
            names=each.names | header.names,
            words=each.words | header.words,
            is_inert=each.is_inert and header.is_inert,
        )


def _simple(node: ast.stmt, owner: str) -> Iterator[Statement]:
    def binding(statement: Statement, *names: str) -> Statement:
        if not owner:
            return replace(statement, binds=frozenset(names))
        plain = frozenset(name for name in names if not name.startswith("__"))
        return replace(statement, binds=frozenset({owner}), attributes=plain)

    lines = _lines(node)
    if isinstance(node, ast.Import | ast.ImportFrom):
        source = f"{node.level} {node.module}" if isinstance(node, ast.ImportFrom) else ""
        for alias in node.names:
            code, words = f"import {source} {essence(alias)}", frozenset({alias.name})
            statement = Statement(code, lines, words=words, is_inert=alias.name != "*")
            yield binding(statement, alias.asname or alias.name.partition(".")[0])
    elif isinstance(node, FunctionNode):
        yield from _definition(node, owner)
    elif exported := _exported(node):
        yield from (binding(Statement(f"__all__ {n}", lines), n) for n in sorted(exported))
    elif isinstance(node, ast.Assign | ast.AnnAssign):
        targets = node.targets if isinstance(node, ast.Assign) else [node.target]
        # In a class, a hint can declare a field.
        hint = [node.annotation] if owner and isinstance(node, ast.AnnAssign) else []
        statement = _read([*targets, *hint, *filter(None, [node.value])], node)
        parts = (part for each in targets for part in ast.walk(each))
        if any(isinstance(part, ast.Attribute | ast.Subscript) for part in parts):
            statement = replace(statement, is_inert=False)
        yield binding(statement, *(name for each in targets for name in syntax.names_in(each)))
    else:
        yield replace(_read([node], node), is_inert=False)


def _definition(node: FunctionNode, owner: str) -> Iterator[Statement]:
    if "overload" in map(callee, node.decorator_list):
        return
    defaults = [*node.args.defaults, *filter(None, node.args.kw_defaults)]
    statement = _read(defaults, node, node.decorator_list)
    # A decorator that we do not know may read the hints.
    hints = not statement.is_inert
    signature = essence([node.args, node.returns if hints else None], {}, hints)
    statement = replace(statement, code=f"def {node.name}{signature}{statement.code}")
    is_special = node.name.startswith("__") and node.name.endswith("__")
    if owner and not is_special:
        yield replace(statement, attributes=frozenset({node.name}))
    else:
        is_inert = statement.is_inert and bool(owner or not is_special)
        yield replace(statement, binds=frozenset({owner or node.name}), is_inert=is_inert)


def _read(
    parts: Sequence[ast.AST], node: ast.stmt, decorators: Sequence[ast.expr] = ()
) -> Statement:
    """A statement that evaluates these."""
    parts = [*parts, *decorators]
    names = frozenset(name for each in parts for name in syntax.names_in(each, ast.Load))
    is_inert = _PURE.issuperset(map(callee, decorators)) and all(map(_is_inert, parts))
    return Statement(essence(parts), _lines(node), names, _words(parts), is_inert=is_inert)


def _is_inert(node: ast.AST) -> bool:
    """Data that may be large is not: the garbage collector walks it in every case."""
    if isinstance(node, ast.Lambda):
        return _is_inert(node.args)
    is_large = isinstance(node, ast.comprehension) or (
        isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mult) and _has_display(node)
    )
    has_effect = isinstance(node, ast.NamedExpr) or (
        isinstance(node, ast.Call) and callee(node) not in _PURE
    )
    return not (is_large or has_effect) and all(map(_is_inert, ast.iter_child_nodes(node)))


def _has_display(node: ast.BinOp) -> bool:
    return any(isinstance(each, ast.List | ast.Tuple) for each in (node.left, node.right))


def callee(node: ast.expr) -> str:
    node = node.func if isinstance(node, ast.Call) else node
    return str(getattr(node, "id", None) or getattr(node, "attr", ""))


def _exported(node: ast.stmt) -> set[str]:
    """The names that it puts in `__all__`."""
    is_plain = isinstance(node, ast.Assign | ast.AnnAssign | ast.AugAssign)
    if not (is_plain and syntax.names_in(node, ast.Store) == ["__all__"]):
        return set()
    items = getattr(getattr(node, "value", None), "elts", [None])
    return set(_words(items)) if all(isinstance(each, ast.Constant) for each in items) else set()


def _words(nodes: Iterable[ast.AST]) -> frozenset[str]:
    parts = (part for each in nodes for part in ast.walk(each))
    values = (p.attr if isinstance(p, ast.Attribute) else getattr(p, "value", None) for p in parts)
    return frozenset(each for each in values if isinstance(each, str) and each.isidentifier())


def _lines(node: ast.stmt) -> range:
    return range(syntax.first_line(node), (node.end_lineno or 0) + 1)
