import textwrap

import pytest

from tests.support.projects import CLOCK

_PYPROJECT = """
[project]
name = "lib"
version = "1"

[tool.pytest.ini_options]
addopts = "-p no:hypothesispytest -p no:anyio --strict-markers -n 2 -m 'not benchmark'"
filterwarnings = ["error"]
"""


@pytest.fixture
def project(project):
    """With no asv config. Its tests run in this Python, and by the clock in `tests/clock.py`."""

    def suite(source, module="test_it"):
        head = "import pytest, lib\nfrom clock import spend, timer\n"
        head += "pytestmark = pytest.mark.benchmark(timer=timer)\n"
        project.write({f"tests/{module}.py": head + textwrap.dedent(source)})

    project.suite = suite
    project.write(dict.fromkeys(["asv.conf.json", "benchmarks/suite.py", "benchmarks/__init__.py"]))
    project.write({"pyproject.toml": _PYPROJECT, "tests/clock.py": CLOCK})
    project.write({".asvbot/settings.toml": 'environments = ["existing"]'})
    return project
