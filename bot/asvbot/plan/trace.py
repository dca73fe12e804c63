"""What one case ran, read and loaded on one side, from the first import on."""

from collections.abc import Mapping

from asvbot.model import Frozen


class Trace(Frozen):
    """A file is named by its key in `Differences`. The standard library is left out."""

    # The first lines of the functions that ran, in the project's and the suite's files.
    entered: Mapping[str, frozenset[int]] = {}
    # Those that ran within the benchmark's own calls.
    called: Mapping[str, frozenset[int]] = {}
    # Those whose code object was read, as a JIT compiler does.
    inspected: Mapping[str, frozenset[int]] = {}
    # In the order that they started.
    modules: tuple[str, ...] = ()
    # With the folders that it listed.
    opened: frozenset[str] = frozenset()
    # Each native library, with the addresses of its functions that ran, where those are known.
    libraries: Mapping[str, frozenset[int] | None] = {}
    # A module, one of its names, and the file and line that read it at import. 0: a function did.
    reads: frozenset[tuple[str, str, str, int]] = frozenset()
    # Classes whose definition runs a metaclass or an `__init_subclass__`.
    hooked: frozenset[tuple[str, str]] = frozenset()
    # Why some code may have run unseen.
    unfollowed: str = ""
