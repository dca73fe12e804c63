"""A native library's layout: its sections, symbols, functions and pointers. ELF only."""

import hashlib
import re
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

_SYMBOL = np.dtype(
    [
        ("name", "<u4"),
        ("info", "u1"),
        ("_", "u1"),
        ("section", "<u2"),
        ("at", "<u8"),
        ("size", "<u8"),
    ]
)
_RELOCATION = np.dtype([("at", "<u8"), ("kind", "<u4"), ("symbol", "<u4"), ("addend", "<i8")])
_ALLOCATED, _EXECUTABLE = 2, 4
_OBJECT, _FUNCTION, _CHOOSER = 1, 2, 10
_CHOSEN_AT_LOAD, _RELATIVE_OPERAND = 37, 5
# The header of the usual table of functions: its version, and how its numbers are encoded.
_TABLE_OF_FUNCTIONS = b"\x01\x1b\x03\x3b"
# Code and data that `machine_code` follows, and the tables that the linker derives from them.
_FOLLOWED = re.compile(
    r"\.(text|rodata|data|data\.rel\.ro|bss|tbss|init|fini|(init|fini)_array|plt.*|got.*|rel[ar]\..*"
    r"|dyn(amic|sym|str)|(gnu\.)?hash|gnu\.version.*|eh_frame.*|sframe|gcc_except_table|note.*"
    r"|tm_clone_table|relro_padding)"
)


class Section(NamedTuple):
    start: int
    end: int
    name: str
    is_code: bool
    # Empty for one that starts as zeros.
    content: bytes


class Symbol(NamedTuple):
    start: int
    end: int
    name: str


def is_library(name: str) -> bool:
    return bool(re.search(r"\.(so(\.\d+)*|dylib)$", name))


def open_library(path: Path, folders: Sequence[bytes]) -> "Library | None":
    """`folders` are the side's own, which a compiler may have written into it."""
    from elftools.common.exceptions import ELFError  # Most runs have no use for it.
    from elftools.elf.elffile import ELFFile

    try:
        with path.open("rb") as file:
            elf: Any = ELFFile(file)
            return Library(elf, folders) if elf.elfclass == 64 and elf.little_endian else None
    except (OSError, ELFError, ValueError):
        return None


class Library:
    def __init__(self, elf: Any, folders: Sequence[bytes]) -> None:
        self._is_x86 = elf["e_machine"] == "EM_X86_64"
        self._tables: dict[str, bytes] = {}
        self._sections: list[Section] = []
        for each in elf.iter_sections():
            is_loaded = each["sh_flags"] & _ALLOCATED and each.name != ".tbss"
            if not (is_loaded or each.name in (".symtab", ".strtab")):
                continue
            content = b"" if each["sh_type"] == "SHT_NOBITS" else each.data()
            for folder in folders:
                content = content.replace(folder, b"/" * len(folder))
            self._tables[each.name] = content
            if is_loaded:
                start, is_code = each["sh_addr"], bool(each["sh_flags"] & _EXECUTABLE)
                self._sections.append(
                    Section(start, start + each["sh_size"], each.name, is_code, content)
                )
        self._sections.sort()
        if not self._sections:
            raise ValueError("It has no sections to compare.")
        tags = (t for each in elf.iter_sections("SHT_DYNAMIC") for t in each.iter_tags("DT_NEEDED"))
        self._needed = [tag.needed for tag in tags if not re.match(r"lib[cm]\.so", tag.needed)]

    @cached_property
    def fingerprint(self) -> bytes:
        """Of what is loaded, so without debugging information and the build's id."""
        return _digest(each for each in self._sections if not each.name.startswith(".note"))

    @cached_property
    def functions(self) -> list[int]:
        """Where each starts. Empty if its machine code cannot be followed."""
        table = self._tables.get(".eh_frame_hdr", b"")
        if not (self._is_x86 and table.startswith(_TABLE_OF_FUNCTIONS)):
            return []
        origin = next(each.start for each in self._sections if each.name == ".eh_frame_hdr")
        unwound = np.frombuffer(table, "<i4", offset=12)[::2].astype("i8") + origin
        starts = {*unwound.tolist(), *(each.start for each in self._symbols(_FUNCTION))}
        return sorted(at for at in starts if self.section_at(at).name == ".text")

    @cached_property
    def rest(self) -> object:
        """What no function's digest covers: device code, say, and the libraries that it needs."""
        return _digest(s for s in self._sections if not _FOLLOWED.fullmatch(s.name)), self._needed

    @cached_property
    def pointers(self) -> dict[int, int | str]:
        """What the loader writes at each address: an address here, or another library's symbol."""
        symbols = np.frombuffer(self._tables.get(".dynsym", b""), _SYMBOL).tolist()
        found: dict[int, int | str] = {}
        for at, _, number, addend in self._relocations.tolist():
            name, info, _, section, value, _ = symbols[number]
            is_here = not number or (section and info & 15 in (_FUNCTION, _OBJECT))
            found[at] = value + addend if is_here else f"{self._name(name, '.dynstr')}+{addend}"
        return found

    @property
    def has_packed_pointers(self) -> bool:
        return ".relr.dyn" in self._tables

    @cached_property
    def constructors(self) -> list[int]:
        own = (at for at in self.pointers if self.section_at(at).name == ".init_array")
        found = [target for at in own if isinstance(target := self.pointers[at], int)]
        # Those that choose an implementation run then too.
        rows = self._relocations
        found += rows[rows["kind"] == _CHOSEN_AT_LOAD]["addend"].tolist()
        return found + [each.start for each in self._symbols(_CHOOSER)]

    @cached_property
    def exported_data(self) -> list[Symbol]:
        return self._symbols(_OBJECT, exported=True)

    @cached_property
    def references(self) -> list[int]:
        """Nearly all addresses in read-only data that code refers to, found without decoding it."""
        text, data = ({s.name: s for s in self._sections}[name] for name in (".text", ".rodata"))
        code = np.frombuffer(text.content, "u1")
        at = np.flatnonzero(code[:-4] & 0xC7 == _RELATIVE_OPERAND)
        offsets = np.stack([code[at + n] for n in range(1, 5)], axis=1).view("<i4").ravel()
        targets = text.start + at + 5 + offsets
        found: list[int] = np.unique(
            targets[(data.start <= targets) & (targets < data.end)]
        ).tolist()
        return found

    @property
    def _relocations(self) -> Any:
        tables = (self._tables.get(name, b"") for name in (".rela.dyn", ".rela.plt"))
        return np.frombuffer(b"".join(tables), _RELOCATION)

    def section_at(self, address: int) -> Section:
        before = self._sections[bisect_right(self._sections, address, key=lambda s: s.start) - 1]
        return before if before.start <= address < before.end else Section(0, 0, "", False, b"")

    def read(self, start: int, end: int) -> bytes:
        section = self.section_at(start)
        return section.content[start - section.start : end - section.start]

    def symbols_around(self, address: int) -> tuple[Symbol | None, int]:
        """The one that holds it, and where the next starts."""
        at = bisect_right(self._named, address, key=lambda each: each.start)
        own = self._named[at - 1] if at and address < self._named[at - 1].end else None
        end = self.section_at(address).end
        return own, min(end, self._named[at].start) if at < len(self._named) else end

    @cached_property
    def _named(self) -> list[Symbol]:
        return sorted(
            s for kind in (_FUNCTION, _OBJECT) for s in self._symbols(kind) if s.end > s.start
        )

    def _symbols(self, kind: int, exported: bool = False) -> list[Symbol]:
        table, texts = (
            (".symtab", ".strtab")
            if ".symtab" in self._tables and not exported
            else (".dynsym", ".dynstr")
        )
        rows = np.frombuffer(self._tables.get(table, b""), _SYMBOL)
        rows = rows[(rows["info"] & 15 == kind) & (rows["section"] > 0)]
        return [
            Symbol(at, at + size, self._name(n, texts)) for n, _, _, _, at, size in rows.tolist()
        ]

    def _name(self, at: int, table: str) -> str:
        texts = self._tables[table]
        # A compiler numbers its local symbols in the order that it meets them.
        return re.sub(r"\.\d+", "", texts[at : texts.find(0, at)].decode(errors="replace"))


def _digest(sections: Iterable[Section]) -> bytes:
    digest = hashlib.sha256()
    for each in sections:
        digest.update(f"{each.name} {each.end - each.start}".encode() + each.content)
    return digest.digest()
