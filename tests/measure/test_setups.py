"""A costly `setup` runs less often, and every call still gets the input that it would in asv."""

import textwrap

import pytest

pytestmark = pytest.mark.slow

SUITE = """
    import os, time
    class Case:
        def setup(self):
            time.sleep(0.06)
            self.items, self.rest, self.cache = [3, 2, 1], iter([1]), {}
            lib.reset(), os.environ.get("NOT_SET")
        def time_reads(self): spend(lib.COST * len(self.items))
        def time_sorts(self): spend(lib.COST if self.items[0] == 3 else 1); self.items.sort()
        def time_iterates(self): spend(lib.COST * next(self.rest, 0) or 1)
        def time_caches(self): spend(1 if self.cache else lib.COST); self.cache[0] = 0
        def time_pops_a_global(self): spend(lib.COST * lib.LEFT.pop())
        def time_memoised(self): lib.memoised(spend)
    class Files:
        def setup(self): time.sleep(0.06); os.mkdir("made")
        def time_removes(self): os.rmdir("made"); spend(lib.COST)
"""
LIBRARY = """
    import functools
    COST, LEFT = %d, []
    @functools.lru_cache()
    def memoised(spend): spend(COST)
    def reset(): LEFT[:] = [0, 0, 1]; memoised.cache_clear()
"""


def test_each_call_gets_a_fresh_input(project):
    project.write({"lib.py": LIBRARY % 2})
    project.suite(SUITE, clock=True)
    project.branch({"lib.py": LIBRARY % 4})
    cases = project.compare().cases
    assert {name: case.ratio for name, case in cases.items()} == dict.fromkeys(
        cases, pytest.approx(2)
    )


def test_only_a_call_that_changes_nothing_is_repeated(project):
    project.write({"lib.py": LIBRARY % 2})
    project.suite("def spend(seconds): pass\n" + textwrap.dedent(SUITE))
    project.branch({"lib.py": LIBRARY.replace("cache_clear()", "cache_clear(); 0") % 3})
    for _ in range(4):  # Noise can make a second call look quicker, and it is then not repeated.
        cases = project.compare("--threshold=500").cases
        if repeated := [name for name, case in cases.items() if case.pairs[0].calls > 1]:
            break
    assert repeated == ["Case.time_reads"]


def test_a_slow_setup_runs_once_or_twice_in_a_process(project):
    suite = """
        import os, time
        class Case:
            def setup(self):
                time.sleep(0.1)
                self.items = [1]
                lib.SETUPS.append(1)
                assert len(lib.SETUPS) < 6
            def time_reads(self): spend(self.items[0])
            def time_pops(self): spend(self.items.pop())
    """
    project.write({"lib.py": "SETUPS = []"})
    project.suite(suite, clock=True)
    project.branch()
    done = project.compare("--every-case")
    assert set(done.verdicts.values()) == {"unchanged"}
    assert all(len(case.pairs[1].base) > 5 for case in done.cases.values())


def test_work_that_only_a_fresh_input_costs_is_timed(project):
    suite = """
        import mmap, time
        class Case:
            def setup(self):
                time.sleep(0.06)
                self.texts = [str(n) * 2000 for n in range(20)]
                self.pages = mmap.mmap(-1, 1 << 17, mmap.MAP_PRIVATE)
            def time_hashes(self): hash(tuple(self.texts[: 10 * lib.COST]))
            def time_first_use(self): self.pages[: 40960 * lib.COST : 4096]
    """
    project.suite(suite)
    project.branch({"lib.py": "COST = 2"})
    cases = project.compare().report.cases
    assert [(case.verdict, case.pairs[0].calls) for case in cases] == [("slower", 1)] * 2
