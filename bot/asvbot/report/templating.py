"""Jinja, sandboxed, with a repository's own templates ahead of ours."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from jinja2 import ChoiceLoader, FileSystemLoader, FunctionLoader, StrictUndefined
from jinja2.bccache import Bucket, BytecodeCache
from jinja2.sandbox import ImmutableSandboxedEnvironment

from asvbot.report import escaping, figures

OVERRIDES_FOLDER = ".asvbot/templates"

# From a template's name to its text, or to None where the repository has no such override.
Overrides = Callable[[str], str | None]

_PACKAGE = Path(__file__).parents[1]
# A wheel has the templates inside the package; a checkout has them at its root.
_BUILT_IN = [_PACKAGE / "templates", _PACKAGE.parents[1] / "templates"]


class _Compiled(BytecodeCache):
    """Each rendering has an environment of its own, and would compile every template again."""

    code: dict[str, bytes] = {}

    def load_bytecode(self, bucket: Bucket) -> None:
        bucket.bytecode_from_string(self.code.get(bucket.key, b""))

    def dump_bytecode(self, bucket: Bucket) -> None:
        self.code[bucket.key] = bucket.bytecode_to_string()


def environment(overrides: Overrides | None = None) -> ImmutableSandboxedEnvironment:
    jinja = ImmutableSandboxedEnvironment(
        loader=ChoiceLoader(
            [FunctionLoader(overrides or (lambda _: None)), FileSystemLoader(_BUILT_IN)]
        ),
        autoescape=lambda name: ".html" in (name or ""),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        bytecode_cache=_Compiled(),
        auto_reload=False,
    )
    jinja.filters |= {
        "code": escaping.code,
        "cell": escaping.cell,
        "block": escaping.block,
        "fenced": escaping.fenced,
        "one_line": escaping.one_line,
        "ending": escaping.ending,
        "change": figures.change,
        "interval": figures.interval,
        "factor": figures.factor,
        "seconds": lambda value: figures.quantity(value, "seconds"),
    }
    jinja.globals["one_line"] = escaping.one_line
    return jinja


def macros(template: str) -> Any:
    return environment().get_template(template).module
