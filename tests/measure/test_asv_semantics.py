"""Each kind and attribute of asv's, through real worker processes."""

import json
import os
import sys

import pytest

from tests.support.projects import run

pytestmark = pytest.mark.slow


def test_a_preload_can_skip_its_backend(project):
    project.suite(
        """
        def asvbot_preload(backend):
            if backend == "far" or lib.COST == 2 and backend == "lost":
                raise NotImplementedError("It is not here.")
        def track_cost(backend): return 1
        def time_cost(backend): spend(1)
        track_cost.params = time_cost.params = ["near", "far", "lost"]
        track_cost.param_names = time_cost.param_names = ["backend"]
        """,
        clock=True,
    )
    project.branch({"lib.py": "COST = 2"})
    cases = project.compare().report.cases
    verdicts = {(case.backend, case.verdict) for case in cases}
    assert verdicts == {("near", "unchanged"), ("far", "skipped"), ("lost", "broken")}
    assert {case.detail for case in cases if case.backend == "far"} == {"It is not here."}


def test_every_kind_of_benchmark(project):
    project.suite(
        """
        def time_clock(): spend(0.001 * lib.COST)
        def mem_list(): return [0] * (10_000 * lib.COST)
        def peakmem_large(): b"x" * (40_000_000 * lib.COST)
        def peakmem_small(): pass
        def track_size(): return 5 * lib.COST
        def track_rate(): return 5 * lib.COST
        track_rate.unit = "images/s"
        def track_score(): return 5 * lib.COST
        track_score.higher_is_better = True
        def track_zero(): return 0
        def track_negative(): return -5 / lib.COST
        def track_nan(): return float("nan")
        def track_nan_on_head(): return 1 if lib.COST == 1 else float("nan")
        def track_nothing(): pass
        def timeraw_sleep(): return "time.sleep(0.005 * lib.COST ** 3)", "import lib, time"
        timeraw_sleep.repeat = 1
        """,
        clock=True,
    )
    project.branch({"lib.py": "COST = 2"})
    done = project.compare("--every-case", "--threshold=20")
    assert done.verdicts == {
        "time_clock": "slower",
        "mem_list": "slower",
        "peakmem_large": "slower",
        "peakmem_small": "unchanged",
        "track_size": "slower",
        "track_rate": "faster",
        "track_score": "faster",
        "track_zero": "unchanged",
        "track_negative": "slower",
        "track_nan": "skipped",
        "track_nan_on_head": "broken",
        "track_nothing": "failed",
        "timeraw_sleep": "slower",
    }
    assert (done.cases["time_clock"].base, done.cases["time_clock"].ratio) == pytest.approx(
        (0.001, 2)
    )
    assert done.cases["mem_list"].base == pytest.approx(80_000, rel=0.01)
    # Neither the larger case nor the bot's own memory shows in it.
    assert done.cases["peakmem_small"].head < 40_000_000


def test_setup_teardown_and_their_attributes(project, tmp_path):
    log = tmp_path / "log"
    project.suite(
        f"""
        import os, time
        def note(event):
            with open({str(log)!r}, "a") as file:
                print(event, lib.COST, file=file)

        class Consuming:
            def setup(self):
                assert not hasattr(self, "items"), "no teardown since the last setup"
                self.items = [1]
                spend(100)
            def teardown(self): del self.items
            def time_pop(self): spend(self.items.pop())
            def time_pop_three(self): spend(self.items.pop())
            time_pop_three.number = 3

        class Cached:
            params = [2, 3]
            def setup_cache(self):
                note("cache")
                open("made-here", "w").close()
                return 10 * lib.COST
            def track_product(self, cache, factor):
                assert os.path.exists("made-here")
                return cache * factor

        calls = []
        def time_compiles_first():
            spend(1 if calls else 1000)
            calls.append(1)

        def time_counted(): note("counted"); spend(1)
        time_counted.number, time_counted.repeat, time_counted.warmup_time = 2, 3, 0

        first_call = []
        def time_warmed():
            first_call.append(first_call[0] if first_call else time.monotonic())
            spend(1 if time.monotonic() - first_call[0] > 0.1 else 50)
        time_warmed.warmup_time = 0.3
        """,
        clock=True,
    )
    project.branch({"lib.py": "COST = 1.0"})
    done = project.compare("--every-case")
    assert set(done.verdicts.values()) == {"unchanged"}
    timed = [case for label, case in done.cases.items() if "time_" in label]
    assert {
        value for case in timed for pair in case.pairs for value in (*pair.base, *pair.head)
    } == {1}
    assert {pair.calls for pair in done.cases["Consuming.time_pop_three"].pairs} == {3}
    assert done.cases["Cached.track_product(3)"].head == 30
    events = log.read_text().splitlines()
    assert (events.count("cache 1"), events.count("cache 1.0")) == (6, 6)  # Once in each round
    assert (
        events.count("counted 1") == 2 * 3 * len(done.cases["time_counted"].pairs) + 2
    )  # To inspect it


def test_the_cases_are_those_that_asv_lists(project):
    project.suite(
        """
        import abc
        from asv_runner.benchmarks.mark import SkipNotImplemented, skip_benchmark, skip_for_params

        def setup(*params):
            if params == ("b",):
                raise NotImplementedError("no b here")
        def track_letters(letter): return 1
        track_letters.params = ["a", "b"]

        @skip_for_params([(2,)])
        def track_numbers(n):
            if n == 3:
                raise SkipNotImplemented("no 3 here")
            return n
        track_numbers.params = [1, 2, 3]

        def track_function(f): return 1
        track_function.params = [len, setup]

        @skip_benchmark
        def track_never(): return 1
        def renamed(): return 1
        renamed.benchmark_name = "other.track_name"
        class Abstract(abc.ABC):
            @abc.abstractmethod
            def value(self): ...
            def track_value(self): return self.value()
        class Concrete(Abstract):
            def value(self): return 1
        """
    )
    project.write(
        {"benchmarks/sub/__init__.py": "", "benchmarks/sub/deep.py": "def TrackIt(): return 1"}
    )
    project.branch()
    done = project.compare("--every-case")
    skipped = {label: c.detail for label, c in done.cases.items() if c.verdict != "unchanged"}
    assert skipped == {
        "track_letters('b')": "no b here",
        "track_numbers(2)": "Listed in the benchmark's skip_params.",
        "track_numbers(3)": "no 3 here",
    }
    assert done.cases["track_function(<function setup>)"].params == {"param1": "<function setup>"}
    listing = project.path.with_name("listing.json")
    discovery = ["asv.benchmark", "discover", project.path / "benchmarks", listing]
    assert run(*discovery, cwd=project.path).returncode == 0
    assert {b.name: (b.version, [list(p) for p in b.params]) for b in done.report.benchmarks} == {
        b["name"]: (b["version"], b["params"]) for b in json.loads(listing.read_text())
    }


def test_backends_never_share_a_process_and_can_be_chosen(project):
    project.suite(
        """
        import os
        seen = set()
        def track_alone(backend, size):
            seen.add(backend)
            return len(seen) + 10 * (os.environ["ASVBOT_SIZE"] == "full")
        track_alone.params, track_alone.param_names = (["x", "y", "z"], [1, 2]), ["backend", "size"]
        """
    )
    project.branch()
    done = project.compare("--backend=x", "--backend=y", "--size=full", r"--bench=1\)", "-b", "'y'")
    assert {label: case.head for label, case in done.cases.items()} == {
        "track_alone('x', 1)": 11,
        "track_alone('y', 1)": 11,
        "track_alone('y', 2)": 11,
    }


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_the_waiting_side_is_stopped_and_both_share_one_core(project, tmp_path):
    project.suite(
        f"""
        import os, pathlib, select
        folder = pathlib.Path({str(tmp_path)!r})
        def state_of(pid):
            for _ in range(200):  # A signal takes effect when its process next gets a core.
                if (state := pathlib.Path(f"/proc/{{pid}}/stat").read_text().split()[2]) == "T":
                    return state
                select.select([], [], [], 0.01)
            raise RuntimeError("the other side was not stopped")
        def time_look():
            (folder / f"pid-{{lib.COST}}").write_text(str(os.getpid()))
            if len(mine := os.sched_getaffinity(0)) == 1:
                other = int((folder / f"pid-{{3 - lib.COST}}").read_text())
                # The probe for threads pins one side alone.
                if len(theirs := os.sched_getaffinity(other)) == 1:
                    with open(folder / "seen", "a") as file:
                        print(state_of(other), theirs == mine, file=file)
            spend(1)
        """,
        clock=True,
    )
    if len(os.sched_getaffinity(0)) == 1:
        pytest.skip("pinning cannot be seen on one core")
    project.branch({"lib.py": "COST = 2"})
    assert project.compare().verdicts == {"time_look": "unchanged"}
    assert set((tmp_path / "seen").read_text().splitlines()) == {"T True"}


def test_a_plugins_kind_of_benchmark_runs(project):
    plugin = """
        import re
        from asv_runner.benchmarks.track import TrackBenchmark
        class Counted(TrackBenchmark):
            name_regex = re.compile("^count_")
        export_as_benchmark = [Counted]
    """
    project.write(
        {
            "asv_bench_count-1.dist-info/METADATA": "Name: asv_bench_count",
            "asv_bench_count/__init__.py": "",
            "asv_bench_count/benchmarks/__init__.py": "",
            "asv_bench_count/benchmarks/count.py": plugin,
        }
    )
    project.suite("def count_cost(): return lib.COST")
    project.branch({"lib.py": "COST = 2"})
    assert project.values() == {"count_cost": (1, 2)}
