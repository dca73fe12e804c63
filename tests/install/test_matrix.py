"""Which Pythons and environments a run takes."""

import os
import sys

import pytest

from asvbot.config.asv_config import load_asv_config
from asvbot.errors import UsageError
from asvbot.host.toolbox import OWN_PYTHON, Toolbox
from asvbot.install.matrix import choose
from tests.support.projects import assert_refused

OLDER, NEWER, NEWEST = (f"3.{sys.version_info.minor + step}" for step in (-1, 1, 2))


def chosen(project, specs=(), lacking=(), **keys):
    project.configure(**{"environment_type": "virtualenv", **keys})
    config = load_asv_config(project.path / "asv.conf.json")
    matrix = choose(config, specs, lambda program: "none runs" * (program[6:] in lacking))
    return matrix, [(each.type, *each.pythons) for each in matrix.selections]


@pytest.mark.parametrize(
    "pythons, taken",
    [
        ([OLDER, OWN_PYTHON, NEWER], OWN_PYTHON),
        (["pypy3", OLDER, NEWEST, NEWER], NEWER),
        (["2.7", "3.6", OLDER], OLDER),
    ],
)
def test_by_default_one_python_runs_and_the_others_are_named(project, pythons, taken):
    matrix, selections = chosen(project, pythons=pythons)
    assert selections == [("virtualenv", taken)]
    assert matrix.other_pythons == [each for each in pythons if each != taken]


def test_the_default_passes_over_what_is_excluded_or_missing(project):
    keys = {"pythons": [OLDER, OWN_PYTHON, NEWER], "exclude": [{"python": OWN_PYTHON}]}
    matrix, selections = chosen(project, lacking=[NEWER], **keys)
    assert selections == [("virtualenv", OLDER)]
    (line,) = matrix.replaced
    assert f"Python {NEWER} is skipped" in line and "--python" in line
    with pytest.raises(UsageError, match="--python"):
        chosen(project, lacking=[NEWER, OLDER], **keys)


@pytest.mark.parametrize(
    "spec, selection",
    [
        (":3.9", ("virtualenv:3.9", "3.9")),
        ("3.9", ("virtualenv:3.9", "3.9")),
        ("conda:3.9", ("conda:3.9", "3.9")),
        (":all", ("virtualenv", "3.10", "3.12")),
        ("uv", ("uv", "3.10", "3.12")),
        (":same", ("existing:same", "same")),
        ("existing", ("existing", "same")),
        (f":{sys.executable}", (f"existing:{sys.executable}", "same")),
        ("virtualenv-py3.12-numpy", ("virtualenv", "3.12")),
    ],
)
def test_what_the_flags_take(project, spec, selection):
    matrix, selections = chosen(project, [spec], pythons=["3.10", "3.12"])
    assert selections == [selection] and not matrix.other_pythons


def test_a_dead_shim_is_no_python(tmp_path):
    (tmp_path / "python3.7").write_text("#!/bin/sh\nexit 127")
    (tmp_path / "python3.7").chmod(0o755)
    toolbox = Toolbox({"PATH": str(tmp_path), "ASVBOT_FETCH_TOOLS": "0"}, tmp_path)
    assert "ASVBOT_FETCH_TOOLS=0 forbids" in toolbox.provide("python3.7")
    assert not toolbox.provide(f"python{OWN_PYTHON}") and toolbox.runs(f"python{OWN_PYTHON}")


@pytest.mark.slow
def test_a_flag_or_the_setting_stands_in_for_a_config_that_cannot_be_built(project):
    project.configure(environment_type="virtualenv", pythons=["2.6"])
    project.branch({"lib.py": "COST = 2"})
    assert_refused(project.asvbot("list"), 2, "Python 2.6 is skipped", "--python")
    assert_refused(project.asvbot("list", "-E", f"existing:{os.devnull}"), 2, "no program")
    report = project.compare("--python=same").report
    assert report.cases[0].ratio == 2 and "--environment=:same" in report.command
    project.write({"own.toml": 'environments = ["same"]'})
    assert project.asvbot("list", "--settings=own.toml").stdout == "suite.track_cost\n"
