"""Real profiles, by py-spy and perf. The slowdowns are large, so that noise cannot hide them."""

import subprocess

import pytest

from tests.support import tools

pytestmark = pytest.mark.slow

KERNEL = """\
#include <pthread.h>
namespace ops {{
void here() {{ for (volatile int n = 0; n < {0}; n = n + 1); }}
static void *aside(void *) {{
    for (volatile int n = 0; n < {0}; n = n + 1);
    return 0;
}}
}}
extern "C" void both() {{
    pthread_t thread;
    ops::here();
    pthread_create(&thread, 0, ops::aside, 0);
    pthread_join(thread, 0);
}}
"""
LOADER = """
    import ctypes, pathlib
    native = ctypes.CDLL(str(pathlib.Path(__file__).with_name("kernel.so")))
"""
FLAGS = ("--explain", "--threshold=100")


def kernel(project, steps):
    project.write({"src/kernel.cc": KERNEL.format(steps), "lib.py": LOADER})
    compiler = [tools.program("c++"), "-g", "-shared", "-fPIC"]
    subprocess.run([*compiler, "src/kernel.cc", "-o", "kernel.so"], cwd=project.path, check=True)


def test_a_cpp_function_and_its_line_in_any_thread_of_the_sandbox(project):
    tools.program("bwrap")
    project.suite("def time_it(): lib.native.both()")
    kernel(project, 50_000)
    project.branch()
    kernel(project, 1_500_000)
    project.commit()
    case = project.compare("main", *FLAGS, "--sandbox").cases["time_it"]
    lines = {spot.name: spot.lines for spot in case.cause.hotspots}
    has_perf = "perf cannot run" not in "".join(case.cause.problems)
    aside = {"ops::aside": (5, 5)} if has_perf else {"<other threads>": None}
    assert lines == {"ops::here": (3, 3), **aside}
    gained = sum(spot.head - spot.base for spot in case.cause.hotspots)
    assert 0.5 < gained / (case.head - case.base) < 1.001


def test_without_permission_to_trace_it_says_so_and_samples_python(project):
    """A setup that takes longer than the call is left out, and a wait is found."""
    project.suite("""
        import os, subprocess
        start = subprocess.Popen
        refusal = ["sh", "-c", "echo Permission Denied: try again as root"]
        subprocess.Popen = lambda command, **options: start(refusal, **options)
        def setup(): sum(range(100_000))
        def time_it():
            if "ONEDNN_VERBOSE" in os.environ:
                print(f"onednn_verbose,exec,cpu,convolution,jit,,{1000 * lib.SECONDS}")
            lib.wait()
    """)
    library = "import time\nSECONDS = {0}\ndef wait():\n    time.sleep({0})\n"
    project.write({"lib.py": library.format(0.002)})
    project.branch({"lib.py": library.format(0.02)})
    done = project.compare(*FLAGS)
    cause = done.cases["time_it"].cause
    assert [spot.name for spot in cause.hotspots] == ["wait"]
    assert [kernel.name for kernel in cause.kernels] == ["oneDNN convolution jit"]
    assert "setup" not in {frame.name for frame in cause.flames}
    assert "py-spy cannot run: Permission Denied" in done.stdout
