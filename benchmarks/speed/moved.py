"""Six tight C loops, of which head only changes the addresses."""

import random
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from asvbot.model import FindingKind
from causes.library import Library

_LOOPS = {
    "sum": "s += DATA[i & 1023];",
    "hash": "s = 31 * s + DATA[i & 1023];",
    "collatz": "s = s & 1 ? 3 * s + i : s / 2;",
    "search": "if (DATA[i & 1023] == s) break; else s ^= i;",
    "copy": "DATA[i & 1023] = DATA[(i + 7) & 1023];",
    "choose": "switch (i % 6) { case 0: s += 3; break; case 1: s ^= i; break; case 2: s *= 5; "
    "break; case 3: s >>= 1; break; case 4: s -= i; break; default: s = ~s; }",
}
_FUNCTION = """
static PyObject *{name}(PyObject *module, PyObject *count) {{
    long s = 1, n = PyLong_AsLong(count);
    for (long i = 0; i < n; i++) {{ {body} }}
    return PyLong_FromLong(s);
}}
"""
_MODULE = """
static PyModuleDef module = {PyModuleDef_HEAD_INIT, "work", NULL, -1, functions};
PyMODINIT_FUNC PyInit_work(void) { return PyModule_Create(&module); }
"""
_PYPROJECT = """
[project]
name = "work"
version = "0"
[tool.setuptools]
py-modules = []
ext-modules = [{ name = "work", sources = ["work.c"] }]
"""


def _source(loops: Sequence[tuple[str, str]]) -> str:
    code = "".join(_FUNCTION.format(name=name, body=body) for name, body in loops)
    rows = "".join(f'{{"{name}", {name}, METH_O}}, ' for name, _ in loops)
    table = f"static PyMethodDef functions[] = {{{rows}{{0}}}};"
    return f"#include <Python.h>\nvolatile long DATA[1024];\n{code}{table}{_MODULE}"


def _wheel(library: Library, folder: Path) -> Path:
    command = [sys.executable, "-m", "uv", "build", "--quiet", "--wheel", f"--out-dir={folder}"]
    subprocess.run(command, cwd=library.git.path, check=True)
    library.git.run("clean", "--quiet", "-fdx")
    return next(folder.glob("*.whl"))


def measure(folder: Path, runs: int) -> str:
    """Every other run is given wheels, whose functions asvbot has not aligned."""
    suite = "".join(f"def time_{name}(): work.{name}(100_000)\n" for name in _LOOPS)
    files = {"pyproject.toml": _PYPROJECT, "work.c": _source([*_LOOPS.items()])}
    library = Library(
        folder / "moved",
        {**files, "suite/loops.py": f"import work\n{suite}"},
        environment_type="uv",
    )
    base, rng, alarms, named = _wheel(library, folder / "base"), random.Random(0), 0, 0
    for number in range(runs):
        library.check_out(library.base)
        loops = rng.sample([*_LOOPS.items()], len(_LOOPS)) if number % 4 > 1 else [*_LOOPS.items()]
        unused = ("unused", "s += DATA[s & 1023]; " * rng.randint(1, 9))
        library.commit({"work.c": _source(loops if number % 4 > 1 else [unused, *loops])})
        head = number % 2 and _wheel(library, folder / str(number))
        report, _, _ = library.compare(
            *([f"--base-wheel={base}", f"--head-wheel={head}"] if head else [])
        )
        alarms += any(case.verdict.is_alarm for case in report.cases) or any(
            family.verdict.is_alarm for family in report.families
        )
        named += any(case.has(FindingKind.CODE_MOVED) for case in report.cases)
    return f"{alarms} of {runs}; {named} said that code had moved"
