"""The matrix's entries and the build requirements, as pip reads them."""

from contextlib import suppress

from asv import util
from packaging.requirements import InvalidRequirement, Requirement


def requirement_of(key: str, pin: str) -> Requirement | None:
    """None for an entry with pip's flags or a path, which only asv can read."""
    with suppress(InvalidRequirement):
        return Requirement(f"{key.removeprefix('pip+')}{'==' * pin[:1].isdigit()}{pin}")
    return None


def take_over() -> None:
    """asv's own reading drops extras, and takes the number in a marker for the version."""

    class Declaration(util.ParsedPipDeclaration):  # type: ignore[misc]
        def _parse_declaration(self, declaration: str) -> None:
            name, _, pin = declaration.strip().partition(" ")
            if found := requirement_of(declaration, "") or requirement_of(name, pin.strip()):
                self.pkgname = str(found)
            else:
                super()._parse_declaration(declaration)

    util.ParsedPipDeclaration = Declaration
