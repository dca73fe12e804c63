"""Digests of x86-64 functions and the data that they use, which leave out where either lies."""

import hashlib
import itertools
import re
import struct
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache

from asvbot.plan.libraries import Library

# Of one case's functions. Decoding takes about a second for each megabyte.
_MOST_BYTES = 8 << 20
_RELATIVE = re.compile(r"(?:(\w+) ptr )?\[rip(?: ([+-]) (\w+))?\]")
_BRANCH = re.compile(r"(bnd |notrack )?(j\w+|call|loop\w*)")
_SIZES = {"byte": 1, "word": 2, "dword": 4, "qword": 8, "xmmword": 16, "ymmword": 32, "zmmword": 64}
_TEXT = re.compile(rb"[\t\n\r -~]+\0")
_METHOD = 32


@dataclass
class _Function:
    size: int
    digest: bytes = b""
    # The functions that it calls, and those that it jumps into.
    calls: set[int] = field(default_factory=set)
    jumps: set[int] = field(default_factory=set)


@dataclass(frozen=True)
class Code:
    """What ran of one library."""

    functions: Counter[bytes]
    # By name, all the data that another library or ctypes could read.
    exported: Mapping[str, str]
    rest: object

    def is_kept_in(self, head: "Code") -> bool:
        is_same = (self.functions, self.rest) == (head.functions, head.rest)
        return is_same and self.exported.items() <= head.exported.items()


class Reader:
    def __init__(self, library: Library) -> None:
        import capstone  # Most runs have no use for it.

        self._library, self._starts = library, library.functions
        self._pointers = sorted(library.pointers)
        self._targets = sorted({to for to in library.pointers.values() if isinstance(to, int)})
        self._decoder = capstone.Cs(capstone.CS_ARCH_X86, capstone.CS_MODE_64)
        self._decoder.skipdata = True
        self._function = cache(self._decode)
        self._data = cache(self._digest_of_data)
        # By function: its names and flags in Python's tables of methods.
        self._methods: dict[int, bytes] = {}

    def code_of(self, ran: Collection[int]) -> Code | None:
        """None if that cannot be told."""
        if self._library.has_packed_pointers:
            return None
        # Constructors run as the library loads, which is before it can be watched.
        pending = [(at, False) for at in ran] + [(at, True) for at in self._library.constructors]
        seen: set[tuple[int, bool]] = set()
        size = 0
        while pending:
            if (item := pending.pop()) in seen:
                continue
            seen.add(item)
            function, is_unwatched = self._function(item[0]), item[1]
            if (size := size + function.size) > _MOST_BYTES:
                return None
            further = function.jumps | function.calls if is_unwatched else function.jumps
            pending += [(at, is_unwatched) for at in further]
        own = {at for at, _ in seen}
        exported = {each.name: self._data(each.start, 0) for each in self._library.exported_data}
        digests = (self._function(at).digest + self._methods.get(at, b"") for at in own)
        return Code(Counter(digests), exported, self._library.rest)

    def _decode(self, start: int) -> _Function:
        after = bisect_right(self._starts, start)
        end = self._library.section_at(start).end
        end = min(end, self._starts[after]) if after < len(self._starts) else end
        function, code = _Function(end - start), self._library.read(start, end)
        decoded = self._decoder.disasm_lite(code, start)
        steps = [each for each in decoded if not ("nop" in each[2] or each[2] == "int3")]
        places = [each[0] for each in steps]

        def branch(target: int, is_call: bool) -> str:
            if start <= target < end:
                return str(bisect_left(places, target))
            callee = self._behind_stub(target)
            if isinstance(callee, str):
                return callee
            own = self._starts[bisect_right(self._starts, callee) - 1]
            (function.calls if is_call or own == callee else function.jumps).add(own)
            return self._name(callee)

        def operand(match: re.Match[str], origin: int) -> str:
            target = origin + int(f"{match[2] or ''}{match[3] or 0}", 0)
            if cases := list(self._jump_table(target, start, end)) if not match[1] else ():
                return " ".join(branch(each, is_call=False) for each in cases)
            return f"{match[1]} {self._data(target, _SIZES.get(match[1] or '', 0))}"

        digest = hashlib.sha256()
        for at, size, mnemonic, text in steps:
            if _BRANCH.fullmatch(mnemonic) and re.fullmatch(r"0x\w+", text):
                text = branch(int(text, 0), "call" in mnemonic)
            elif match := _RELATIVE.search(text):
                text = text.replace(match[0], operand(match, at + size))
            digest.update(f"{mnemonic} {text}\n".encode())
        function.digest = digest.digest()
        return function

    def _behind_stub(self, address: int) -> int | str:
        """A call to an exported function goes through the linker's table."""
        if self._library.section_at(address).name == ".text":
            return address
        code = self._library.read(address, address + 16)
        for at, size, _, text in self._decoder.disasm_lite(code, address):
            if match := _RELATIVE.search(text):
                slot = at + size + int(f"{match[2] or ''}{match[3] or 0}", 0)
                return self._library.pointers.get(slot, "")
        return ""

    def _jump_table(self, table: int, start: int, end: int) -> Iterator[int]:
        """Its entries lead into the function, or into the part of it that is set apart as cold."""
        own, limit = self._library.symbols_around(table)
        if own or self._library.section_at(table).name != ".rodata":
            return
        name = self._name(start).removesuffix(".cold")
        for at in range(table, limit - 3, 4):
            target = table + struct.unpack("<i", self._library.read(at, at + 4))[0]
            if not (
                start <= target < end or (name and self._name(target).startswith(f"{name}.cold"))
            ):
                return
            yield target

    def _digest_of_data(self, address: int, size: int) -> str:
        """With all that it points to. A function counts by its name: whether it ran is known."""
        digest, pending, seen = hashlib.sha256(), [(address, size)], {address}
        while pending:
            address, size = pending.pop()
            section = self._library.section_at(address)
            if section.is_code or not section.content:
                digest.update(f"{section.name} {self._name(address)}".encode())
                continue
            start, end = self._extent(address, size)
            content = bytearray(self._library.read(start, end))
            if self._read_as_methods(start, content):
                continue
            first, last = (bisect_left(self._pointers, each) for each in (start, end))
            for at in self._pointers[first:last]:
                content[at - start : at - start + 8] = bytes(8)
                target = self._library.pointers[at]
                digest.update(f"{at - start} {target if isinstance(target, str) else ''}".encode())
                if isinstance(target, int) and target not in seen:
                    seen.add(target)
                    pending.append((target, 0))
            digest.update(b"%d %b" % (address - start, bytes(content).rstrip(b"\0")))
        return digest.hexdigest()

    def _extent(self, address: int, size: int) -> tuple[int, int]:
        """`size` is that of the load, or 0 where the code only takes the address."""
        own, limit = self._library.symbols_around(address)
        if size or own:
            return (own.start, own.end) if own and not size else (address, address + size)
        text = _TEXT.match(self._library.read(address, limit))
        if text and self._library.section_at(address).name == ".rodata":
            # A literal may go on after a zero, up to the next thing that is used.
            later = (
                each[bisect_left(each, address + text.end()) :][:1]
                for each in (self._targets, self._library.references)
            )
            return address, min(itertools.chain([limit], *later))
        after = bisect_right(self._targets, address)
        return address, min([limit, *self._targets[after : after + 1]])

    def _read_as_methods(self, start: int, content: bytearray) -> bool:
        """Whether it is Python's table of them. A row then counts only if its function runs."""
        methods: dict[int, bytes] = {}
        for row in range(0, len(content) - 2 * _METHOD + 1, _METHOD):
            name, function = (self._library.pointers.get(start + row + at) for at in (0, 8))
            text = isinstance(name, int) and _TEXT.match(self._library.read(name, name + 256))
            if not (
                text and isinstance(function, int) and self._library.section_at(function).is_code
            ):
                return False
            methods[function] = methods.get(function, b"") + text[0] + content[row + 16 : row + 20]
        if any(content[-_METHOD:]):
            return False
        self._methods |= methods
        return bool(methods)

    def _name(self, address: int) -> str:
        own, _ = self._library.symbols_around(address)
        if own and not self._library.section_at(address).is_code:
            return f"{own.name}+{address - own.start}"
        return own.name if own else ""
