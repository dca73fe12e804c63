"""The same cases as a suite of pytest-benchmark's, with no asv config."""

import json
from dataclasses import replace

from verdicts.subject import Subject

_TESTS = """\
from . import {module} as cases


def _test(case):
    def test(benchmark):
        if hasattr(cases, "setup"):
            benchmark.pedantic(case, setup=cases.setup, rounds=5)
        else:
            benchmark(case)

    return test


for name, case in vars(cases).items():
    if name.startswith("time_"):
        globals()[name.replace("time_", "test_", 1)] = _test(case)
"""
_FOR_SETUP_CACHE = """
import pytest


@pytest.fixture(scope="session")
def draw():
    return cases.Cached().setup_cache()


def test_cache(benchmark, draw):
    benchmark(cases.Cached().time_cache, draw)
"""


def as_tests(subject: Subject) -> Subject:
    root = subject.repository.path
    config, suite = root / "asv.conf.json", (root / "suite").rename(root / "benchmarks")
    pins = json.loads(config.read_text())["matrix"]["req"]
    group = ["pytest-benchmark", *(f"{name}=={pin}" for name, pin in pins.items())]
    config.unlink()
    for module in list(suite.glob("[!_]*.py")):
        text = _TESTS.format(module=module.stem) + _FOR_SETUP_CACHE * (module.stem == "luck")
        (suite / f"test_{module.name}").write_text(text)
    with (root / "pyproject.toml").open("a") as file:
        file.write(f"\n[dependency-groups]\nbench = {json.dumps(group)}\n")
    subject.commit("As tests", {})
    return replace(subject, is_pytest=True)
