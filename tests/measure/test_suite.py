"""Suites that head changes."""

import pytest

from tests.support.projects import assert_refused


def test_added_removed_and_edited_benchmarks(project):
    project.suite(
        """
        def track_kept(): return 1
        def track_gone(): return 1
        def track_edited(): return 1
        def track_unit(): return 1
        """
    )
    project.branch({"lib.py": "COST = 1\ndef new(): return 1"})
    project.suite(
        """
        def track_kept(): return 1
        def track_edited(): return 100
        def track_unit(): return 1
        track_unit.unit = "ms"
        def track_new_api(): return lib.new()
        def track_new_old_api(): return lib.COST
        """
    )
    project.suite("from lib import new\ndef track_it(): return new()", module="fresh")
    project.commit()
    done = project.compare()
    assert done.verdicts == {
        "track_kept": "unaffected",
        "track_gone": "removed",
        "track_edited": "unaffected",
        "track_unit": "not-run",
        "track_new_api": "added",
        "track_new_old_api": "unaffected",
        "fresh.track_it": "added",
    }
    assert done.cases["track_edited"].base == 100
    assert done.report.edited == ("suite.track_edited",)


def test_an_edit_that_base_cannot_run_is_no_all_clear(project):
    project.suite("def track_it(): return lib.COST", module="edited")
    project.branch({"lib.py": "COST = NEW = 1"})
    project.suite("from lib import NEW\ndef track_it(): return 9 * NEW", module="edited")
    project.commit()
    done = project.compare()
    assert done.verdicts == {"track_cost": "unchanged", "edited.track_it": "not-run"}
    assert done.returncode == 3


def test_a_module_that_does_not_import_is_named_and_the_rest_runs(project):
    project.suite("import no_such_package", module="always")
    project.suite("from lib import OLD\ndef track_it(): return OLD", module="needs_old")
    project.write({"lib.py": "COST = OLD = 1"})
    project.branch({"lib.py": "COST = 1", "benchmarks/typo.py": "def ("})
    done = project.compare()
    assert done.verdicts == {
        "track_cost": "unchanged",
        "always": "failed",
        "needs_old.track_it": "broken",
        "typo": "broken",
    }
    assert "no_such_package" in done.cases["always"].detail


def test_a_suite_that_does_not_import(project):
    project.branch({"lib.py": "raise ImportError('the library is broken')"})
    on_head = project.compare()
    assert (on_head.returncode, on_head.verdicts) == (1, {"track_cost": "broken"})
    done = project.asvbot("compare", "HEAD")
    assert_refused(done, 3, "does not import", "the library is broken")
    assert "suite.py" in done.stderr and "importlib" not in done.stderr


def test_a_suite_with_no_benchmarks(project):
    project.suite("")
    project.branch()
    assert_refused(project.asvbot("compare"), 3, "no benchmarks")


@pytest.mark.slow
def test_a_refused_run_leaves_no_pairs_for_the_next(project, tmp_path):
    shadow = tmp_path / "shadow"
    first = f"import sys; sys.path.insert(0, {str(shadow)!r})"
    suite = f"{first}\nimport lib\ndef track_cost(): return lib.COST"
    project.write({"benchmarks/suite.py": suite})
    project.branch({"lib.py": "COST = 2"})
    shadow.mkdir()
    (shadow / "lib.py").write_text("COST = 1")
    assert_refused(project.asvbot("compare"), 3, "Both sides import lib", "-E virtualenv")
    (shadow / "lib.py").unlink()
    assert [case.ratio for case in project.compare().report.cases] == [pytest.approx(2)]


@pytest.mark.slow
def test_an_existing_environment_gets_the_matrixs_variables(project):
    project.configure(matrix={"env_nobuild": {"LIB_FAST": "1"}})
    project.suite("import os\ndef track_cost(): return lib.COST + len(os.getenv('LIB_FAST', ''))")
    project.branch()
    assert project.values() == {"track_cost": (2, 2)}


@pytest.mark.slow
def test_exact_compares_with_a_base_that_has_moved_on(project):
    project.branch({"README": "words"})
    project.git.run("checkout", "--quiet", "main")
    project.commit({"lib.py": "COST = 0.5"})
    project.git.run("checkout", "--quiet", "-")
    done = project.compare("main", "--exact")
    assert done.values == {"track_cost": (0.5, 1)}
    assert "--exact" in done.report.command and "merge base" not in done.stdout


def test_both_sides_timing_the_same_code_is_refused(project):
    project.write({"benchmarks/suite.py": "def track_cost(): return 1"})
    project.branch({"lib.py": "COST = 2"})
    assert_refused(project.asvbot("compare"), 3, "both sides would time the same code")
