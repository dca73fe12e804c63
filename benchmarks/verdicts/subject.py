"""The repository that both tools measure: one base, and heads that add known work."""

import json
import re
import shutil
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from asvbot.git import FIXED_IDENTITY, Repository

_HERE = Path(__file__).parent
_PYPROJECT = """\
[build-system]
requires = ["hatchling"]
build-backend = "hatchling.build"
[project]
name = "work"
version = "0"
"""
_THREADS = {"env_nobuild": {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}}
_CPU = {
    "environment_type": "uv",
    "pythons": ["3.11"],
    "matrix": {"req": {"mxnet": "1.9.1", "numpy": "1.23.5"}, **_THREADS},
    # The leanest install there is, since asv repeats it at every switch of commit.
    "build_command": [],
    "install_command": ["python -m pip install --no-deps --no-build-isolation {build_dir}"],
}
# Needs no network: the Python that runs this has CuPy.
IN_THIS_PYTHON = {"environment_type": f"existing:{sys.executable}"}


@dataclass(frozen=True)
class Head:
    branch: str
    # Extra work in percent, by the name of the case without `time_`.
    extra: Mapping[str, int]


@dataclass(frozen=True)
class Subject:
    repository: Repository
    names: Sequence[str]

    @classmethod
    def for_cpu(cls, path: Path) -> "Subject":
        ignore = shutil.ignore_patterns("__pycache__")
        shutil.copytree(_HERE / "workloads", path / "suite", ignore=ignore)
        sources = (module.read_text() for module in sorted((path / "suite").glob("*.py")))
        return cls.create(path, _CPU, re.findall(r"^time_(\w+)", "".join(sources), re.MULTILINE))

    @classmethod
    def for_gpu(cls, path: Path) -> "Subject":
        kernels = ("add", "exp", "sum", "column_sum", "cumsum", "transpose")
        names = [f"{name}_{width}" for name in kernels for width in (32, 256, 1024, 2048, 4096)]
        source = (_HERE / "gpu_workloads.py").read_text()
        return cls.with_module(path, source, names)

    @classmethod
    def with_module(cls, path: Path, source: str, names: Sequence[str]) -> "Subject":
        (path / "suite").mkdir(parents=True)
        (path / "suite/__init__.py").touch()
        (path / "suite/kernels.py").write_text(source)
        return cls.create(path, IN_THIS_PYTHON, names)

    @classmethod
    def create(cls, path: Path, keys: Mapping[str, object], names: Sequence[str]) -> "Subject":
        config = {"version": 1, "project": "work", "repo": ".", "benchmark_dir": "suite"}
        (path / "asv.conf.json").write_text(json.dumps({**config, "branches": ["main"], **keys}))
        (path / "pyproject.toml").write_text(_PYPROJECT)
        (path / ".gitignore").write_text("env\nresults\n__pycache__\n")
        (path / "work").mkdir()
        subject = cls(Repository(path), names)
        subject.repository.run("init", "--quiet", "--initial-branch=main")
        subject._commit("main", {})
        return subject

    def head(self, sizes: Sequence[int], shift: int = 0) -> Head:
        """Deals `sizes` out over the cases. Over all shifts, each case gets each size."""
        extra = {name: sizes[(i + shift) % len(sizes)] for i, name in enumerate(self.names)}
        branch = f"plus-{'-'.join(map(str, sizes))}-shift-{shift % len(sizes)}"
        self.repository.run("checkout", "--quiet", "-B", branch, "main")
        self._commit(branch, extra)
        return Head(branch, extra)

    def _commit(self, message: str, extra: Mapping[str, int]) -> None:
        units = {name: 100 + extra.get(name, 0) for name in self.names}
        (self.repository.path / "work/__init__.py").write_text(f"UNITS = {units}\n")
        self.repository.run("add", "--all")
        options = ["--quiet", "--allow-empty", "--no-gpg-sign", "--no-verify"]
        self.repository.run("commit", *options, "--message", message, env=FIXED_IDENTITY)
