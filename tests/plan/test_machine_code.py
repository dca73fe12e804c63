"""A case that runs the same machine code on both sides is no regression, wherever that lies."""

import pytest

from tests.support.projects import CLOCK, Project

pytestmark = pytest.mark.slow

PARTS = {
    "loop": "long loop(long n) { long s = 0; while (n--) s = 31 * s + n; return s; }",
    "branch": """long branch(long n) { switch (n) {
        case 0: return loop(3); case 1: return loop(n) + 7; case 2: return n * loop(5);
        case 3: return labs(n - 9); case 4: puts("four"); default: return 2; } }""",
    "scaled": "long scaled(long n) { return n * 1.5; }",
    "looked_up": "static long TABLE[] = {5, 6, 7}; long looked_up(long n) { return TABLE[n]++; }",
    "helper": "static __attribute__((noinline)) long inner(long n) { return n * n + 3; }"
    " long helper(long n) { return inner(n) + inner(n + 1); }",
    "pointer": "static long one(long n) { return n + 1; } static long two(long n) { return n + 2; }"
    " static long (*volatile CHOSEN[])(long) = {two, one};"
    " long pointer(long n) { return CHOSEN[n](n); }",
}
UNUSED = 'long unused(long n) { while (n--) printf("unused %ld %f", n, n * 2.25); return n; }'
MODULE = """
#define WRAP(f) static PyObject *py_##f(PyObject *m, PyObject *n) \\
    { return PyLong_FromLong(f(PyLong_AsLong(n))); }
%s
static PyMethodDef methods[] = {%s {0}};
static PyModuleDef module = {PyModuleDef_HEAD_INIT, "native", NULL, -1, methods};
PyMODINIT_FUNC PyInit_native(void) { return PyModule_Create(&module); }
"""
SETUP = """
    from setuptools import Extension, setup
    native = Extension("native", ["native.c"], extra_link_args=%r)
    setup(name="lib", ext_modules=[native], py_modules=[])
"""


def source(parts):
    wrappers = " ".join(f"WRAP({name})" for name in parts)
    rows = "".join(f'{{"{name}", py_{name}, METH_O}},' for name in parts)
    code = "\n".join(parts.values())
    return f"#include <Python.h>\nlong loop(long);\n{code}{MODULE % (wrappers, rows)}"


def library(path, link_flags=(), cost="1"):
    project = Project(path / "project")
    project.configure(environment_type="uv", matrix={"req": {"setuptools": ""}})
    cases = "".join(f"def time_{name}(): native.{name}(1); spend({cost})\n" for name in PARTS)
    project.write({"setup.py": SETUP % [*link_flags], "native.c": source(PARTS), "lib.py": None})
    project.write({"benchmarks/suite.py": f"import ctypes, native\n{CLOCK}{cases}"})
    return project


def test_code_that_only_moved_is_named_in_place_of_an_alarm(tmp_path):
    address = "ctypes.cast(ctypes.CDLL(native.__file__).loop, ctypes.c_void_p).value"
    project = library(tmp_path, cost=f"8192 + {address} % 4096")
    project.branch({"native.c": source({"unused": UNUSED, **dict(reversed(PARTS.items()))})})
    done = project.compare()
    assert set(done.verdicts.values()) == {"unaffected"} and done.returncode == 0
    assert all(case.has("code-moved") for case in done.cases.values())
    assert "runs the same machine code" in done.stdout


@pytest.mark.parametrize("link_flags", [[], ["-s"]])
def test_an_edit_reaches_the_cases_that_run_it(tmp_path, link_flags):
    project = library(tmp_path, link_flags)
    edits = {"scaled": ("1.5", "2.5"), "looked_up": ("6, 7", "8, 7"), "helper": ("+ 3", "+ 4")}
    edits["pointer"] = ("{two, one}", "{one, two}")
    project.branch(
        {"native.c": source({n: c.replace(*edits.get(n, ("", ""))) for n, c in PARTS.items()})}
    )
    timed = {
        name[5:] for name, verdict in project.compare().verdicts.items() if verdict != "unaffected"
    }
    # With no symbols, it is not known where a table ends.
    assert timed >= edits.keys() if link_flags else timed == edits.keys()


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("native.c", '"loop", py_loop, METH_O', '"loop", py_loop, METH_O | METH_COEXIST'),
        ("native.c", '"a\\0" "100"', '"a\\0" "200"'),
        ("native.c", "EXPORTED = 1", "EXPORTED = 2"),
        ("lib.py", "LIMIT = 1", "LIMIT = 2"),
    ],
)
def test_data_that_no_instruction_names_is_seen_among_moved_code(tmp_path, name, old, new):
    loop = (
        'long EXPORTED = 1; long loop(long n) { return atol("a\\0" "100" + n) + !getenv("LIMIT"); }'
    )
    project = library(tmp_path)
    project.write({"native.c": source({**PARTS, "loop": loop}), "lib.py": "LIMIT = 1"})
    project.write({"setup.py": (SETUP % []).replace("py_modules=[]", "py_modules=['lib']")})
    project.write({"benchmarks/__init__.py": "import lib"})
    head = {"native.c": source({"unused": UNUSED, **PARTS, "loop": loop}), "lib.py": "LIMIT = 1"}
    assert old in head[name]
    project.branch(head | {name: head[name].replace(old, new)})
    assert project.compare("--bench=loop").verdicts == {"time_loop": "unchanged"}
