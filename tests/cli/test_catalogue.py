import pytest

from asvbot.config.finding import load_config
from tests.support.projects import assert_refused

PACKAGES = {"pytorch": "torch", "cupy": "cupy", "mxnet": "python/mxnet"}


@pytest.mark.parametrize("framework", PACKAGES)
def test_it_writes_a_config_and_the_suite_and_replaces_nothing_unasked(project, framework):
    assert_refused(project.asvbot("catalogue", framework), 2, "not a clone of")
    project.commit({f"{PACKAGES[framework]}/__init__.py": "", "benchmarks/asvbot_ops/own.py": ""})
    assert_refused(project.asvbot("catalogue", framework), 2, "asv.conf.json exists", "--force")
    assert project.asvbot("catalogue", framework.upper(), "--force").returncode == 0
    config = load_config(project.path / "asv.conf.json")
    assert config.project == PACKAGES[framework].rpartition("/")[2]
    suite = project.path / config.benchmark_dir
    assert (suite / "own.py").exists() and (suite / "cross_entropy.cu").exists()
