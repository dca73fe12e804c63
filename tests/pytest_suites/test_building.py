"""Real builds, with the real plugins."""

import json

import pytest

from tests.support.projects import CLOCK

_PYPROJECT = """
[build-system]
requires = ["flit_core"]
build-backend = "flit_core.buildapi"

[project]
name = "pkg"
version = "1"
description = ""
optional-dependencies = { fast = ["six"] }

[dependency-groups]
docs = ["absent-from-the-index"]
base = ["pytest-cov", "pytest-timeout", "pytest-asyncio", "pkg[fast]"]
bench = ["pytest-benchmark", "pytest-codspeed; python_version > '3'", { include-group = "base" }]

[tool.pytest.ini_options]
testpaths = ["tests"]
pythonpath = ["src"]
addopts = "--benchmark-skip --cov=pkg --codspeed --strict-config --benchmark-timer=pkg.now"
timeout = 0.001
"""
_PACKAGE = f"{CLOCK}def now(): return timer()\n"
_TESTS = """
import subprocess, sys
import pytest, six
from pytest_codspeed import BenchmarkFixture
from .. import COST, spend, timer

@pytest.mark.benchmark(timer=timer, max_rounds=5)
def test_inside(benchmark: BenchmarkFixture):
    assert sys.gettrace() is None
    code = "import pkg; print(pkg.COST)"
    assert int(subprocess.check_output([sys.executable, "-c", code], cwd="src")) == COST
    benchmark(spend, COST * SIZE)

def test_by_the_plugins_timer(request):
    request.getfixturevalue("benchmark")(spend, COST)

@pytest.fixture
def costs():
    return [COST]

@pytest.mark.asyncio
@pytest.mark.benchmark(timer=timer)
async def test_async(costs):
    spend(costs.pop() if costs else 1)
"""


@pytest.mark.slow
def test_each_side_imports_its_own_build_under_heads_tests(project):
    project.write({"lib.py": None, "tests/clock.py": None, ".asvbot/settings.toml": None})
    project.write({"pyproject.toml": _PYPROJECT, "src/pkg/__init__.py": f"{_PACKAGE}COST = 1"})
    project.write({"src/pkg/tests/__init__.py": ""})
    project.write({"src/pkg/tests/test_it.py": f"{_TESTS}\nSIZE = 1"})
    project.branch(
        {
            "src/pkg/__init__.py": f"{_PACKAGE}COST = 2",
            "src/pkg/tests/test_it.py": f"{_TESTS}\nSIZE = 10",
        }
    )
    results = project.path.with_name("results")

    done = project.compare("main", "--results-dir", results)

    assert "--group bench" in done.stderr
    assert done.values == {
        "src/pkg/tests/test_it.test_inside": pytest.approx((10, 20)),
        "src/pkg/tests/test_it.test_by_the_plugins_timer": pytest.approx((1, 2)),
        "src/pkg/tests/test_it.test_async": pytest.approx((1, 2)),
    }
    assert set(done.cases) < set(json.loads((results / "benchmarks.json").read_text()))
