"""`benchmarks/gpu/run` with no network, on a Python that has only what a GPU machine's has.

The driver is scripted, at a real one's costs, and the frameworks' CUDA is stood in for.
"""

import json
import os
import subprocess
import sys
from collections import Counter
from types import SimpleNamespace

import pytest

from asvbot.report.store import read_report
from tests.support import tools
from tests.support.cards import STAND_INS, scripted_driver, with_smi
from tests.support.environments import python_with_torch
from tests.support.projects import ROOT, activated

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform != "linux", reason="CUDA's libraries are Linux's"),
]


def prepare(folder):
    """Gives a function that runs some stages."""
    python = python_with_torch(folder / "machine", "scipy", "jinja2", "rich", "typer", "pytest")
    (site,) = (folder / "machine").glob("lib/*/site-packages")
    (site / "scripted.pth").write_text(f"import sys; sys.path.insert(0, {str(STAND_INS)!r})")
    pack = [ROOT / "benchmarks/gpu/pack", "{}.{}".format(*sys.version_info), folder / "wheels"]
    subprocess.run(pack, env=activated(), check=True, capture_output=True)
    env = {**os.environ, **scripted_driver(folder), **with_smi(folder)}
    env |= {
        "PATH": f"{python.parent}:{env['PATH']}",
        "ASVBOT_WHEELS": str(folder / "wheels"),
        "ASVBOT_SIZE": "quick",
        "CUDA_SCRIPTED_LOG": str(folder / "log"),
        "CUPY_CACHE_DIR": str(folder / "kernels"),
        "OMP_NUM_THREADS": "1",
        # On the CPU the others would take an hour.
        "PYTEST_ADDOPTS": "-k 'not derived or exp-cupy or sum-cub'",
    }
    (folder / "card").touch()
    machine = [tools.program("bwrap"), "--bind", "/", "/", "--dev", "/dev", "--unshare-net"]
    machine += ["--bind", folder / "card", "/dev/nvidia0", "--die-with-parent"]

    def run(*stages, or_undecided=False):
        (folder / "log").write_text("")
        command = [*machine, ROOT / "benchmarks/gpu/run", folder / "out", *stages]
        done = subprocess.run(command, env=env, capture_output=True, text=True)
        said = (file.read_text()[-3000:] for file in folder.glob(f"out/{stages[0]}*.[lt][ox][gt]"))
        is_undecided = or_undecided and "FAILED with status 3" in done.stdout
        assert done.returncode == 0 or is_undecided, "\n".join([done.stdout, done.stderr, *said])
        return SimpleNamespace(
            out=folder / "out",
            said=done.stdout,
            log=Counter((folder / "log").read_text().splitlines()),
        )

    return run


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return prepare(tmp_path_factory.mktemp("gpu"))


def test_the_table_has_cudnn_and_cub_beside_their_fallbacks(run):
    done = run("table")
    cases = json.loads((done.out / "table.json").read_text())["cases"]
    on_card = [case for case in cases if case["clock"] != "wall time"]
    accelerated = [case for case in on_card if case["backend"] not in ("cupy", "cuda-torch")]
    assert len(cases) == 45 and all(case["ran_as_named"] for case in cases)
    assert {case["outcome"] for case in accelerated} == {"faster"}
    assert {case["clock"] for case in on_card} == {"CUDA events", "a replayed CUDA graph"}
    assert max(case["first_call_seconds"] for case in cases) > 0.3
    assert "H100" in (text := (done.out / "table.md").read_text()) and "CrossEntropy" in text
    assert max(count for line, count in done.log.items() if line != "context") == 1


def test_only_the_kernel_that_was_made_slower_is_found(run):
    done = run("slower")
    cases = [c for c in read_report(done.out / "slower.json").cases if "_forward_" in c.name]
    assert {(case.name.partition(".")[0], case.verdict) for case in cases} == {
        ("edited", "slower"),
        ("other", "unchanged"),
    }
    # Once for each side.
    assert done.log["compiled asvbot_newton-float32"] == 2


def test_a_run_with_no_change_is_quiet_and_shares_its_contexts(run):
    # Another test may be using the cores, which blurs wall time but not the card's clocks.
    done = run("same-1", or_undecided=True)
    cases = read_report(done.out / "same-1.json").cases
    assert len(cases) == 48 and not any(case.verdict.is_alarm for case in cases)
    assert {case.verdict for case in cases if "_forward_" in case.name} == {"unchanged"}
    assert done.log["context"] < sum(len(case.pairs) for case in cases) / 3


def test_the_tests_run(run):
    assert " passed" in run("tests").said
