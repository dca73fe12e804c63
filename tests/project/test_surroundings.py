"""What lies around the suite, and is never installed."""

import pytest

from tests.support.projects import CLOCK

READING = """
import os, pathlib, subprocess, sys, lib
ROOT = pathlib.Path(__file__).parents[1]
sys.path.append(str(ROOT / "tools"))
import algo, reader
COSTS = {
    "module": lambda: algo.COST,
    "script": lambda: int(subprocess.check_output(["sh", ROOT / "bin/tool.sh"])),
    "setting": lambda: reader.read(ROOT),
    "new setting": lambda: 1 + reader.has_more(ROOT),
    "input": lambda: int(next((ROOT / "sizes").iterdir()).read_text()),
}
"""
READER = """
def read(root): return int((root / "conf/settings.json").read_text())
def has_more(root): return (root / "conf/more.json").exists()
"""
FOR_ASV = """
def track_it(name): return COSTS[name]()
track_it.params = list(COSTS)
"""
FOR_PYTEST = f"""{CLOCK}
import pytest
@pytest.mark.benchmark(timer=timer)
@pytest.mark.parametrize("name", COSTS)
def test_it(benchmark, name): benchmark(spend, COSTS[name]())
"""


@pytest.mark.parametrize("kind", ["asv", pytest.param("pytest", marks=pytest.mark.slow)])
def test_the_projects_files_are_each_sides_own_and_the_suites_input_is_heads(project, kind):
    def files(cost):
        texts = {"tools/algo.py": "COST = {}", "bin/tool.sh": "echo {}"}
        texts |= {"conf/settings.json": "{}", "sizes/a.txt": "{}"}
        return {path: text.format(cost) for path, text in texts.items()}

    project.write({**files(1), "tools/reader.py": READER, "benchmarks/suite.py": READING + FOR_ASV})
    if kind == "pytest":
        project.write({"asv.conf.json": None, "benchmarks/suite.py": None, "pyproject.toml": ""})
        project.write({"tests/test_it.py": READING + FOR_PYTEST})
    project.branch(files(2) | {"conf/more.json": ""})

    cases = project.compare("-E", "existing").report.cases

    found = {c.label.partition("(")[2].strip("')"): (round(c.base), round(c.head)) for c in cases}
    own = dict.fromkeys(["module", "script", "setting", "new setting"], (1, 2))
    assert found == own | {"input": (2, 2)}


@pytest.mark.slow
def test_a_large_repositorys_bulk_is_linked_and_still_each_sides_own(project):
    suite = """
        import pathlib
        ROOTS = [pathlib.Path(__file__).parents[1], pathlib.Path(lib.__file__).parent]
        def track_links(): return sum((root / "the data").is_symlink() for root in ROOTS)
        def track_data(): return sum(int((root / "the data/7").read_text()) for root in ROOTS)
        def track_changed(): return int((ROOTS[0] / "tools/7/cost.py").read_text())
    """
    project.suite(suite)
    project.write({f"the data/{n}": str(n) for n in range(2100)})
    project.write({f"tools/{n % 10}/{n}": "" for n in range(2050)} | {"tools/7/cost.py": "1"})
    project.branch({"tools/7/cost.py": "2"})
    values = {"track_links": (2, 2), "track_data": (14, 14), "track_changed": (1, 2)}
    assert project.values() == values
