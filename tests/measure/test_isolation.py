"""No case sees what another did, and a fork stands in for a new process only where it can."""

import sys

import pytest

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks after imports"),
]

OWN_IMPORT = """
import os
IMPORTED_BY = os.getpid()
def track_own_import(): return int(os.getpid() == IMPORTED_BY)
"""


def values(done):
    assert set(done.verdicts.values()) == {"unchanged"}, done.stdout
    return {label: case.head for label, case in done.cases.items()}


def test_each_case_has_a_process_and_a_folder_of_its_own(project):
    project.suite(
        """
        import os
        seen = []
        def track_earlier(n):
            seen.append(n)
            open(f"file-{n}", "w").close()
            return len(seen) + len(os.listdir())
        track_earlier.params = range(3)
        """
    )
    project.branch()
    assert set(values(project.compare("--every-case")).values()) == {2}


def test_a_module_is_imported_once_for_many_cases(project, tmp_path):
    project.suite(
        f"""
        with open({str(tmp_path / "imports")!r}, "a") as file:
            file.write(".")
        def track_it(n): return 1
        track_it.params = range(10)
        """
    )
    project.branch()
    assert len(values(project.compare("--every-case"))) == 10
    # On each side: to list the suite, and in each of six rounds.
    assert len((tmp_path / "imports").read_text()) == 2 * 7


@pytest.mark.parametrize(
    ("method", "own_import", "sees_other"), [(None, 0, 0), ("spawn", 1, 0), ("forkserver", 0, 1)]
)
def test_launch_method(project, method, own_import, sees_other):
    project.configure(launch_method=method)
    project.suite(OWN_IMPORT + "def track_other(): return int(hasattr(lib, 'other'))")
    project.suite("lib.other = True", module="other")
    project.branch()
    expected = {"track_own_import": (own_import,) * 2, "track_other": (sees_other,) * 2}
    assert project.values() == expected


def test_what_a_fork_would_lose_or_share_is_imported_for_each_case(project):
    modules = {
        "thread": "import threading; threading.Timer(600, print).start()",
        "file": "file = open(lib.__file__)",
        "memory": "import mmap; memory = mmap.mmap(-1, 10)",
        "temporary": "import tempfile; folder = tempfile.mkdtemp()",
        "plain": "",
    }
    for name, line in modules.items():
        project.suite(line + OWN_IMPORT, module=name)
    project.branch()
    done = project.compare("--every-case", "--verbose", "--bench=own_import")
    assert values(done) == {f"{name}.track_own_import": name != "plain" for name in modules}
    assert "Each case imports thread by itself" in done.stderr


def test_a_preload_is_shared_by_one_backends_cases(project):
    project.suite(
        """
        import os
        loaded = []
        def preload(backend): loaded.append((backend, os.getpid()))
        def track_it(backend):
            ((name, pid),) = loaded
            return int(name == backend and pid != os.getpid())
        track_it.params, track_it.param_names = ["a", "b"], ["backend"]
        track_it.asvbot_preload = preload
        """
    )
    project.branch()
    assert set(values(project.compare("--every-case")).values()) == {1}
