"""Seeded projects of Python and C, with threads and merges, in which one function gets slower."""

import random
import subprocess
import sys
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

from causes.library import Library

_LOOP_IN_C = "volatile double {v} = 0;\n    for (int n = 0; n < {units}; n++) {v} += {term};\n"
_KINDS = {
    "loop": "def {name}():\n    {v} = 0\n    for n in range({units}):\n        {v} += n\n",
    "generator": "def {name}():\n    return sum({v} * {v} for {v} in range({units}))\n",
    "builtin": "def {name}():\n    {v} = sorted(map(str, range({units})))\n",
    # The time is in a function that does not change, and that others may call too.
    "caller": "from work.shared import shared\n"
    "def {name}():\n    for {v} in range({units} // 50):\n        shared()\n",
    "python_thread": "def {name}():\n    for {v} in range({units}):\n        str({v})\n",
    "c": "void {name}(void) {{\n    " + _LOOP_IN_C.replace("{term}", "n") + "}}\n",
    # All of this kind are called from one C function, so Python's frames cannot tell them apart.
    "c_inner": "void {name}(void) {{\n    " + _LOOP_IN_C.replace("{term}", "n") + "}}\n",
    "c_library": "#include <math.h>\nvoid {name}(void) {{\n    "
    + _LOOP_IN_C.replace("{term}", "sin(n & 255)")
    + "}}\n",
    "c_thread": "#include <pthread.h>\nstatic void *{name}(void *unused) {{\n    "
    + _LOOP_IN_C.replace("{term}", "n")
    + "    return 0;\n}}\n"
    "void start_{name}(void) {{\n    pthread_t thread;\n"
    "    pthread_create(&thread, 0, {name}, 0);\n    pthread_join(thread, 0);\n}}\n",
}
_SHARED = "def shared():\n    total = 0\n    for n in range(50):\n        total += n\n"
# It compiles itself, so that a commit needs no build. Every other project has no debugging data.
_PACKAGE = """\
import ctypes, hashlib, os, pathlib, subprocess
from concurrent.futures import ThreadPoolExecutor
sources = sorted(pathlib.Path(__file__).parent.glob("*.c"))
key = hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()
built = pathlib.Path({cache!r}, key + ".so")
if not built.exists():
    draft = built.with_name(str(os.getpid()))
    compiler = ["cc", "-O1", *{flags!r}, "-shared", "-fPIC"]
    subprocess.run([*compiler, *sources, "-lm", "-o", draft], check=True)
    draft.rename(built)
native, pool = ctypes.CDLL(str(built)), ThreadPoolExecutor(1)
{imports}
def run():
{calls}
"""
_SUITE = "import work\ndef time_run():\n    work.run()\n"
_CALL_SECONDS, _TRIAL_UNITS = 0.004, 20_000


@dataclass(frozen=True)
class Function:
    kind: str
    name: str
    units: int
    # In a way that costs nothing.
    is_edited: bool = False

    @property
    def file(self) -> dict[str, str]:
        text = _KINDS[self.kind].format(name=self.name, units=self.units, v="value")
        if self.is_edited:
            text = text.replace("value", "renamed") + "    pass\n" * (not self.is_c)
        return {f"work/{self.name}.{'c' if self.is_c else 'py'}": text}

    @property
    def is_c(self) -> bool:
        return self.kind.partition("_")[0] == "c"

    @property
    def call(self) -> str:
        if self.kind == "python_thread":
            return f"pool.submit({self.name}).result()"
        return f"{'native.' * self.is_c}{'start_' * (self.kind == 'c_thread')}{self.name}()"


def _files(functions: list[Function], cache: Path, flags: list[str]) -> dict[str, str]:
    imports = [f"from work.{each.name} import {each.name}" for each in functions if not each.is_c]
    inner = [each.name for each in functions if each.kind == "c_inner"]
    lines = [each.call for each in functions if each.name not in inner] + ["native.outer()"]
    calls = "\n".join(f"    {line}" for line in lines)
    package = _PACKAGE.format(
        cache=str(cache), flags=flags, imports="\n".join(imports), calls=calls
    )
    files = {"work/__init__.py": package, "work/shared.py": _SHARED, "suite/bench.py": _SUITE}
    body = "".join(f"    void {name}(void);\n    {name}();\n" for name in inner)
    files["work/outer.c"] = f"void outer(void) {{\n{body}}}\n"
    return files | {path: text for each in functions for path, text in each.file.items()}


def unit_seconds() -> dict[str, float]:
    """What one unit of each kind costs on this machine."""
    functions = [Function(kind, f"{kind}_0", _TRIAL_UNITS) for kind in _KINDS]
    sizes = [replace(each, units=each.units * (20 if each.is_c else 1)) for each in functions]
    script = "import timeit, work\nfor _ in range(40):\n" + "".join(
        f"    print(timeit.timeit({each.call!r}, number=1, globals=vars(work)) / {each.units})\n"
        for each in sizes
    )
    with tempfile.TemporaryDirectory() as scratch:
        library = Library(Path(scratch, "units"), _files(sizes, Path(scratch), []))
        said = subprocess.check_output([sys.executable, "-c", script], cwd=library.git.path).split()
    times = {kind: sorted(map(float, said[at :: len(_KINDS)])) for at, kind in enumerate(_KINDS)}
    return {kind: own[len(own) // 2] for kind, own in times.items()}


class Subject:
    """The number picks the kind of the function that slows, and seeds all else."""

    def __init__(
        self, folder: Path, number: int, percent: float, commits: int, units: dict[str, float]
    ) -> None:
        rng = self._rng = random.Random(f"{number} {percent}")
        plain = [kind for kind in _KINDS if "thread" not in kind]
        kinds = [
            [*_KINDS][number % len(_KINDS)],
            "c_inner",
            *rng.choices(plain, k=rng.randint(2, 7)),
        ]
        kinds += rng.choice([[], [], ["python_thread"], ["c_thread"]])
        weights = [rng.lognormvariate(0, 1) for _ in kinds]
        functions = [
            Function(
                kind, f"{kind}_{at}", round(_CALL_SECONDS * weight / sum(weights) / units[kind])
            )
            for at, (kind, weight) in enumerate(zip(kinds, weights, strict=True))
        ]
        slow, *self._others = functions
        extra = round(_CALL_SECONDS * percent / 100 / units[slow.kind])
        self.slowed = replace(slow, units=slow.units + extra)
        files = _files(rng.sample(functions, len(functions)), folder, ["-g"] * (number // 4 % 2))
        self.library = Library(folder / f"project-{number}-{percent}", files)
        self.culprit, self.depth = "", 0
        self._plan = [False] * commits
        self._plan[rng.randrange(commits)] = True
        self._grow(commits, 0)

    def _grow(self, commits: int, depth: int) -> None:
        """Merges come on top of `commits`."""
        rng, library = self._rng, self.library
        while commits:
            if commits < 4 or depth == 3 or rng.random() > 0.35:
                self._commit(depth)
                commits -= 1
                continue
            aside, meanwhile = rng.randint(2, commits * 3 // 4), rng.randint(0, 1)
            fork = library.git.commit("HEAD")
            self._grow(aside, depth + 1)
            tip = library.git.commit("HEAD")
            library.check_out(fork)
            self._grow(meanwhile, depth)
            library.merge(tip)
            commits -= aside + meanwhile

    def _commit(self, depth: int) -> None:
        """The culprit also edits an innocent function, as some other commits do."""
        is_culprit = self._plan.pop()
        files = {f"notes/{len(self._plan)}.txt": ""}
        if is_culprit or (self._others[1:] and self._rng.random() < 0.05):
            innocent = (
                self._others.pop(self._rng.randrange(len(self._others))) if self._others else None
            )
            files |= replace(innocent, is_edited=True).file if innocent else {}
        commit = self.library.commit(files | (self.slowed.file if is_culprit else {}))
        if is_culprit:
            self.culprit, self.depth = commit, depth
