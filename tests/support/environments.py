"""Python environments with real packages in them."""

import os
import shutil
import subprocess
import sys
import sysconfig
import textwrap
from pathlib import Path

import pip
import pytest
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


def python_as_setup_python_has_it(prefix):
    """It starts only with the LD_LIBRARY_PATH that is returned beside it."""
    name = sysconfig.get_config_var("INSTSONAME")
    program = Path(sys.executable).resolve().read_bytes()
    if name.encode() not in program:
        pytest.skip("needs a Python that is built with --enable-shared")
    stdlib, other = Path(sysconfig.get_path("stdlib")), name.replace("libp", "libq")
    ignored = shutil.ignore_patterns("site-packages", "test", "*.opt-?.pyc", "*.a")
    shutil.copytree(stdlib, prefix / "lib" / stdlib.name, ignore=ignored)
    shutil.copy(Path(sysconfig.get_config_var("LIBDIR"), name), prefix / "lib" / other)
    (prefix / "bin").mkdir()
    python = prefix / "bin/python3"
    python.write_bytes(program.replace(name.encode(), other.encode()))
    python.chmod(0o755)
    assert subprocess.run([python, "-V"], capture_output=True).returncode
    shutil.copytree(Path(pip.__file__).parent, prefix / "lib" / stdlib.name / "site-packages/pip")
    return python, prefix / "lib"
