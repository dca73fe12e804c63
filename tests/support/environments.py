"""Python environments with real packages in them."""

import os
import subprocess
import sys
import textwrap

import uv

from tests.support.projects import ROOT


def python_with(folder, *packages, python=sys.executable):
    subprocess.run([uv.find_uv_bin(), "venv", "-q", "--python", python, folder], check=True)
    executable = folder / "bin/python"
    subprocess.run([uv.find_uv_bin(), "pip", "install", "-qp", executable, *packages], check=True)
    return executable


def python_with_torch(folder, *packages):
    """Its CPU build, which only pip finds."""
    executable = python_with(folder, "pip", "numpy", *packages)
    install = [executable, "-m", "pip", "install", "-q", "--retries=1", "--no-compile"]
    subprocess.run([*install, "-r", ROOT / "benchmarks/project/requirements-torch.txt"], check=True)
    return executable


def run_script(python, script, *arguments, **variables):
    """With the catalogue on the path. Returns what it printed."""
    env = {**os.environ, "PYTHONPATH": str(ROOT / "benchmarks"), "OMP_NUM_THREADS": "1"}
    command = [python, "-c", textwrap.dedent(script), *arguments]
    done = subprocess.run(command, env=env | variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-3000:]
    return done.stdout
