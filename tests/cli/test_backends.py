"""`asvbot backends`, mostly on a clock that makes every time exact."""

import csv
import json
import os
import re
import subprocess
import sys

import pytest

from tests.support.environments import python_with_torch
from tests.support.projects import IDENTITY, ROOT, activated, assert_refused
from tests.support.reports import Rendered

pytestmark = pytest.mark.slow

SWEEP = """
    asvbot_share_process = True
    SPEED_UPS = {"(1024, 8)": 4, "(64, 8)": 0.5, "(256, 8)": 2, "(256, 16)": 1}
    def time_it(backend, shape):
        spend(shape[0] / (SPEED_UPS[str(shape)] * lib.COST if backend == "tuned" else 1))
    time_it.params = [["plain", "tuned", "=1+1"], list(map(eval, SPEED_UPS))]
    time_it.param_names = ["backend", "shape"]
"""
OWN = """
    import numpy as np
    from asvbot_ops.harness import Operator, benchmarks
    def fails(x): raise KeyError("no such block size")
    row = Operator("root", shapes=[8, 9], inputs=lambda n: [%s], implementations=dict(%s))
    globals().update(benchmarks(row))
"""


def table(project, tmp_path, *flags):
    files = {name: tmp_path / f"table.{name}" for name in ("markdown", "json", "csv")}
    done = project.asvbot("backends", *flags, *(f"--{n}={file}" for n, file in files.items()))
    assert files["json"].exists(), done.stderr
    done.rows = Rendered(files["markdown"].read_text()).rows
    done.cases = json.loads(files["json"].read_text())["cases"]
    done.sheet = list(csv.DictReader(files["csv"].read_text().splitlines()))
    return done


def test_a_sweep_has_a_row_for_each_shape_in_numeric_order(project, tmp_path):
    project.suite(SWEEP, clock=True)
    project.commit()
    done = table(project, tmp_path)
    assert done.returncode == 0
    assert [row[:3] for row in done.rows] == [
        ["shape", "plain", "tuned vs plain"],
        ["64\u00d78", "64.0 s", "128 s, 0.500x (0.500-0.500)"],
        ["256\u00d78", "256 s", "128 s, 2.00x (2.00-2.00)"],
        ["256\u00d716", "256 s", "256 s, 1.00x (1.00-1.00)"],
        ["1024\u00d78", "1024 s", "256 s, 4.00x (4.00-4.00)"],
    ]
    assert (
        "tuned against plain: faster in 2 of 4, 1 slower, 1 about the same. Geometric mean 1.41x; "
        "best 4.00x at 1024\u00d78; worst 0.500x at 64\u00d78."
    ) in done.stdout
    assert "8 cases of 1 operator against a baseline: 2 faster, 1 slower, 5 about" in done.stdout
    assert "Outputs were not compared." in done.stdout and "fallback" not in done.stdout
    assert {row["backend"] for row in done.sheet} == {"plain", "tuned", "'=1+1"}


def test_the_baseline_can_be_chosen_and_the_working_tree_measured(project, tmp_path):
    project.suite(SWEEP, clock=True)
    project.commit()
    project.write({"lib.py": "COST = 2"})
    done = table(project, tmp_path, "--baseline=tuned", "--backend=plain", "--uncommitted", "-b64")
    assert {case["backend"]: case["speed_up"] for case in done.cases} == {"plain": 1, "tuned": None}
    assert "Uncommitted changes, on" in done.stdout
    assert_refused(project.asvbot("backends", "--baseline=tund"), 2, "plain, tuned")


@pytest.mark.parametrize("flag", ["--budget=0.001", "--backend=plain"])
def test_with_nothing_decided_it_says_so(project, tmp_path, flag):
    project.suite(SWEEP, clock=True)
    project.commit()
    done = table(project, tmp_path, flag)
    assert done.returncode == 3 and done.stdout.splitlines()[-1].startswith("Nothing was decided")


def test_a_backend_is_timed_beside_its_own_fallback(project):
    project.suite(
        """
        def time_it(backend): spend({"numpy": 8, "plain": 2, "tuned": 4}[backend])
        time_it.params, time_it.param_names = ["numpy", "plain", "tuned"], ["backend"]
        time_it.asvbot_inspect = lambda backend: {"fallback": "plain" * (backend == "tuned")}
        """,
        clock=True,
    )
    project.commit()
    said = project.asvbot("backends").stdout
    assert re.search("numpy +plain vs numpy +tuned vs plain", said)
    assert "8.00 s  2.00 s  4.00x (4.00-4.00)  4.00 s  0.500x" in said
    assert "1 case of 1 operator loses to its fallback by over 10%.\n  suite.time_it(" in said


def test_a_wrong_output_or_a_failure_has_no_speed_up(project, tmp_path):
    project.suite(OWN % ("np.random.rand(n)", "a=np.sqrt, b=lambda x: x ** 0.5, c=np.abs, d=fails"))
    project.commit()
    done = table(project, tmp_path)
    said = [[cell.partition(", ")[2] for cell in row[3:]] for row in done.rows[1:]]
    assert said == [["wrong output", ""]] * 2 and done.rows[1][-1] == "failed"
    assert all(case["largest_error"] < 1e-9 for case in done.cases if case["backend"] == "b")
    assert "2 with a wrong output, 2 failed" in done.stdout and "no such block size" in done.stdout


def test_nothing_wins_against_a_wrong_baseline(project, tmp_path):
    project.suite(OWN % ("np.random.rand(n)", "a=np.sqrt, b=np.abs"))
    project.commit()
    done = table(project, tmp_path, "--baseline=b")
    assert done.returncode == 3 and not any(case["speed_up"] for case in done.cases)


def test_a_call_that_writes_into_its_inputs_gets_them_anew(project, tmp_path):
    check = "lambda x: x.sort() if x[0] > x[1] else fails(x)"
    both = f"a=np.sort, b={check}, c=lambda x: {{'sorted': np.sort(x)}}, d=lambda x: None"
    project.suite(OWN % ("np.arange(n, 0.0, -1)", both))
    project.commit()
    cases = {case["backend"]: case for case in table(project, tmp_path).cases}
    assert all(cases[name]["speed_up"] and cases[name]["largest_error"] == 0 for name in "bc")
    assert "It returns nothing" in cases["d"]["problem"] and not cases["d"]["speed_up"]


def test_inputs_that_never_repeat_are_named_and_not_called_a_wrong_output(project, tmp_path):
    project.suite(OWN % ("np.random.default_rng().random(n)", "a=np.sqrt, b=np.sqrt"))
    project.commit()
    said = table(project, tmp_path).stdout
    assert "Seed your generator" in said and "wrong output" not in said


def test_a_project_adds_a_backend_as_the_manual_shows(project, tmp_path):
    example = (ROOT / "docs/operators.md").read_text().split("```python\n")[1].partition("```")[0]
    project.write({"benchmarks/suite.py": example})
    project.commit()
    done = table(project, tmp_path)
    numpy, own = done.cases
    assert done.rows[0][1:] == ["numpy", "in-place vs numpy"] and "GB/s" in own["rate"]
    assert own["speed_up"] == pytest.approx(numpy["seconds"] / own["seconds"])
    assert "MXNet is not installed. (cuda, fallback, mkldnn)" in done.stdout


def test_the_page_for_kernel_authors_runs_from_an_empty_folder(tmp_path):
    python = python_with_torch(tmp_path / "python")
    (site,) = (tmp_path / "python").glob("lib/*/site-packages")
    (site / "asvbot.pth").write_text("\n".join([str(ROOT / "bot"), *sys.path[1:]]))
    (python.parent / "asvbot").write_text(f'#!/bin/sh\nexec {python} -m asvbot "$@"')
    (python.parent / "asvbot").chmod(0o755)
    page = (ROOT / "docs/kernels.md").read_text().partition("\n## ")[0]
    blocks = re.findall(r"(?:`(\S+)`:\n\n)?```(sh|python|json)\n(.*?)```", page, re.DOTALL)
    script = "".join(
        code if kind == "sh" else f"cat >{name} <<'END'\n{code}END\n" for name, kind, code in blocks
    )
    env = activated({**IDENTITY, "PATH": f"{python.parent}:{os.environ['PATH']}"})
    subprocess.run(["bash", "-ec", script], cwd=tmp_path, env=env, check=True)
    heading, *rows = Rendered((tmp_path / "norms/table.md").read_text()).rows
    shown_heading, *shown = Rendered(page).rows
    assert heading == shown_heading and {row[0] for row in rows} > {row[0] for row in shown}
    assert len(rows) == 20 and all(re.search(r"\dx\?? \(", cell) for r in rows for cell in r[2:])
