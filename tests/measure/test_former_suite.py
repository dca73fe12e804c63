"""Head's edits to the suite neither cost the old cases nor hide them."""

import pytest

from tests.support.projects import CLOCK

BASE = """
    def track_cost(): return lib.COST
    def track_steady(): return 1
    def track_edited(): return 1
"""


def change(project, head_suite, library="COST = 2\nNEW = 1", base_suite=BASE, files=None):
    project.suite(base_suite)
    project.branch({"lib.py": library, **(files or {})})
    project.suite(head_suite)
    project.commit()
    return project.compare()


def test_a_new_import_does_not_cost_the_modules_old_cases(project):
    edited = BASE.replace("track_edited(): return 1", "track_edited(): return NEW")
    edited = edited.replace(
        "track_steady(): return 1", 'track_steady(): "Said."; return (1)  # So.'
    )
    done = change(project, f"    from lib import NEW{edited}    def track_new(): return NEW")
    assert done.verdicts == {
        "track_cost": "slower",
        "track_steady": "unaffected",
        "track_edited": "not-run",
        "track_new": "added",
    }
    assert done.returncode == 1 and done.values["track_cost"] == (1, 2)


def test_breaking_skipping_or_removing_a_case_does_not_get_it_out(project):
    names = ("raises", "skips", "skips_on_base", "gone", "flipped")
    base = "".join(f"def track_{name}(): return lib.COST\n" for name in names)
    both = """
import pathlib
def track_by_data(): return len((pathlib.Path(__file__).parents[1] / "data.txt").read_text())
def track_always_fails(): raise ValueError
"""
    head = """
def skip(): raise NotImplementedError
def track_raises(): raise ValueError
def track_skips(): return lib.COST
track_skips.setup = skip
def track_skips_on_base(): return lib.COST if hasattr(lib, "NEW") else float("nan")
def track_flipped(): return lib.COST
track_flipped.higher_is_better = True
def track_new_and_failing(): raise ValueError
"""
    base += "def track_gone_with_its_api(): return lib.OLD\ndef track_gone_harmlessly(): return 1"
    project.write({"data.txt": "data", "lib.py": "COST = OLD = 1"})
    done = change(project, both + head, base_suite=both + base, files={"data.txt": None})
    assert done.verdicts == {
        "track_raises": "broken",
        "track_skips": "broken",
        "track_by_data": "broken",
        "track_new_and_failing": "broken",
        "track_gone": "slower",
        "track_skips_on_base": "not-run",
        "track_flipped": "not-run",
        "track_gone_with_its_api": "removed",
        "track_gone_harmlessly": "removed",
        "track_always_fails": "failed",
    }
    assert "Also: 3 not compared, 1 removed, 1 already failing on base." in done.stdout


@pytest.mark.slow
def test_what_already_fails_on_base_does_not_block_unless_it_is_all(project):
    suite = "def track_cost(): return lib.COST\ndef track_fails(): raise ValueError"
    done = change(project, f"{suite}\n# Edited.", "COST = 1.0", suite)
    assert done.returncode == 0 and "1 already failing on base" in done.stdout
    assert project.compare("--bench=fails").returncode == 3


@pytest.mark.slow
def test_a_case_that_heads_library_no_longer_offers_is_not_passed(project):
    suite = "def track_it(kind): return 1\ntrack_it.params = lib.KINDS"
    project.write({"lib.py": "KINDS = ['a', 'b']"})
    done = change(project, suite, "KINDS = ['a', 'c']", suite)
    assert list(done.verdicts.values()) == ["unchanged", "added", "removed"]
    assert done.returncode == 3


@pytest.mark.slow
def test_pytests_old_cases_outlive_a_new_import_and_a_deselection(project):
    tests = f"""
import pytest, lib
{CLOCK}
pytestmark = pytest.mark.benchmark(timer=timer)
def test_cost(benchmark): benchmark(spend, lib.COST)
"""
    config = '[tool.pytest.ini_options]\naddopts = "-p no:hypothesispytest -p no:anyio {}"'
    project.write({"asv.conf.json": None, "pyproject.toml": config.format("")})
    project.write({"tests/test_a.py": tests, "tests/test_b.py": tests})
    project.branch(
        {
            "lib.py": "COST = 2\nNEW = 1",
            "tests/test_a.py": f"from lib import NEW\n{tests}",
            "pyproject.toml": config.format("--deselect tests/test_b.py"),
        }
    )
    done = project.compare("main", "-E", "existing")
    assert done.verdicts == {f"tests/test_{name}.test_cost": "slower" for name in "ab"}


@pytest.mark.slow
def test_shrinking_a_cases_work_hides_no_slowdown_and_blocks_nothing(project):
    suite = """
        from .sizes import SIZE
        def time_hidden(): spend(SIZE * (lib.COST if SIZE > 10 else 1))
        def time_harmless(): spend(SIZE)
    """
    project.suite(suite, clock=True)
    project.write({"benchmarks/sizes.py": "SIZE = 100"})
    project.branch({"lib.py": "COST = 2", "benchmarks/sizes.py": "SIZE = 1"})
    done = project.compare()
    assert done.verdicts == {"time_hidden": "slower", "time_harmless": "unaffected"}
    assert done.values == {"time_hidden": pytest.approx((100, 200)), "time_harmless": (1, 1)}


@pytest.mark.slow
def test_heads_own_thresholds_do_not_count(project):
    project.branch({"lib.py": "COST = 2"})
    project.configure(regressions_thresholds={".*": 9})
    project.commit()
    assert project.compare().verdicts == {"track_cost": "slower"}
