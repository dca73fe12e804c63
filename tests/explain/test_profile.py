"""Real profiles, by py-spy and perf. The slowdowns are large, so that noise cannot hide them."""

import subprocess

from tests.support import tools

KERNEL = """\
#include <pthread.h>
namespace ops {{
static void *scale(void *) {{
    volatile int total = 0;
    for (int n = 0; n < {}; n++) total = total + n;
    return 0;
}}
}}
extern "C" void here() {{ ops::scale(0); }}
extern "C" void aside() {{
    pthread_t thread;
    pthread_create(&thread, 0, ops::scale, 0);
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
    compiler = [tools.program("c++"), "-g", "-O1", "-shared", "-fPIC"]
    subprocess.run([*compiler, "src/kernel.cc", "-o", "kernel.so"], cwd=project.path, check=True)


def test_a_cpp_function_and_its_line_in_any_thread_of_the_sandbox(project):
    tools.program("bwrap")
    project.suite("def time_here(): lib.native.here()\ndef time_aside(): lib.native.aside()")
    kernel(project, 100_000)
    project.branch()
    kernel(project, 4_000_000)
    project.commit()
    cases = project.compare("main", *FLAGS, "--sandbox").cases
    for name, case in cases.items():
        if name == "time_aside" and "perf cannot run" in "".join(case.cause.problems):
            assert case.cause.hotspots[0].name == "<other threads>"
            continue
        spot = case.cause.hotspots[0]
        assert (spot.name, spot.path, spot.lines) == ("ops::scale", "src/kernel.cc", (5, 5))
        assert 0.5 < spot.share <= 1 and spot.head - spot.base <= 1.001 * (case.head - case.base)


def test_without_permission_to_trace_it_says_so_and_samples_python(project):
    """A setup that takes longer than the call is left out, and a wait is found."""
    project.suite("""
        import subprocess, time
        start = subprocess.Popen
        refusal = ["sh", "-c", "echo Permission Denied: try again as root"]
        subprocess.Popen = lambda command, **options: start(refusal, **options)
        def setup(): sum(range(100_000))
        def time_it(): lib.wait()
    """)
    library = "import time\ndef wait():\n    time.sleep({})\n"
    project.write({"lib.py": library.format(0.0001)})
    project.branch({"lib.py": library.format(0.004)})
    done = project.compare(*FLAGS)
    cause = done.cases["time_it"].cause
    assert [spot.name for spot in cause.hotspots] == ["wait"]
    assert "setup" not in {frame.name for frame in cause.flames}
    assert "py-spy cannot run: Permission Denied" in done.stdout
