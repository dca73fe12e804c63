"""Nothing that is drawn once for a side becomes a verdict."""

import compileall
import importlib.util
import os
import subprocess
import sys

import pytest

from asvbot.host import sharing

# A value of 1 or 1.5, as a file's inode decides.
SUITE = """
    import hashlib, os, pathlib, random, same
    def luck(file):
        return 1 + hashlib.sha256(b"%d" % os.stat(file).st_ino).digest()[0] / 512
    def track_same_file(): return luck(same.__file__)
    def track_other_file(): return luck(lib.__file__)
    def track_suites_file(): return luck(__file__)
    def track_file_beside(): return luck(pathlib.Path(__file__).parents[1] / "asv.conf.json")
    class Drawn:
        def setup_cache(self): return random.uniform(1, 1.5)
        def track_cache(self, cache): return cache
    def track_kept_beside():
        file = pathlib.Path(__file__).parents[1] / "drawn"
        if not file.exists():
            file.write_text(str(random.uniform(1, 1.5)))
        return float(file.read_text())
"""


@pytest.mark.slow
def test_what_is_the_same_is_shared_and_the_rest_is_drawn_for_each_round(project):
    project.suite(SUITE)
    project.write({"same.py": ""})
    project.branch({"lib.py": "COST = 1  # Only this comment is new."})
    cases = project.compare("--every-case").cases
    assert all(pair.base == pair.head for pair in cases.pop("track_same_file").pairs)
    for name in ("track_suites_file", "track_file_beside"):
        first, second, *_ = cases.pop(name).pairs
        assert (first.base, first.head) == (second.head, second.base)
    for case in cases.values():
        rounds = len({pair.round for pair in case.pairs})
        assert len({pair.base[0] for pair in case.pairs}) > rounds / 2
        assert len({pair.head[0] for pair in case.pairs}) > rounds / 2


@pytest.mark.slow
def test_the_text_of_a_sides_paths_is_no_verdict(project):
    suite = """
        import random
        def time_projects_path(n): spend(random.Random(f"{n}{lib.__file__}").uniform(1, 1.08))
        def time_suites_path(n): spend(random.Random(f"{n}{__file__}").uniform(1, 1.08))
        params = list(range(4))
    """
    project.suite(suite, clock=True)
    project.branch()
    assert not any(case.verdict.is_alarm for case in project.compare("--every-case").report.cases)


@pytest.fixture
def roots(tmp_path):
    roots = {side: tmp_path / side / "asv" for side in ("base", "head")}
    for number, root in enumerate(roots.values()):
        root.mkdir(parents=True)
        (root / "same.py").write_text("VALUE = 1")
        (root / "other.so").write_text(str(number))
        os.utime(root / "same.py", (number, number))
        compileall.compile_dir(root, quiet=1)
    return roots


def test_a_linked_module_keeps_its_bytecode(roots):
    sharing.share(roots)
    module = roots["head"] / "same.py"
    assert module.samefile(roots["base"] / "same.py")
    command = [sys.executable, "-vc", "import same"]
    said = subprocess.run(command, cwd=roots["head"], capture_output=True, text=True).stderr
    assert f"{importlib.util.cache_from_source(module)} matches" in said


def test_a_redrawn_file_keeps_its_content_and_never_has_an_inode_twice(roots):
    file, inodes = roots["head"] / "other.so", set()
    _, head = sharing.share(roots)
    for _ in range(10):
        head.redraw()
        inodes.add(file.stat().st_ino)
    assert (len(inodes), file.read_text()) == (10, "1")


def test_a_later_build_cannot_write_into_the_other_sides_file(roots):
    sharing.share(roots)
    sharing.unshare(roots["head"])
    (roots["head"] / "same.py").write_text("VALUE = 2")
    assert (roots["base"] / "same.py").read_text() == "VALUE = 1"
