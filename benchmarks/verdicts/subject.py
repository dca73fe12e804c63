"""The repositories that both tools measure: one base, and heads that add known work."""

import json
import re
import shutil
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from asvbot.git import FIXED_IDENTITY, Repository
from verdicts.suites import _costs

_SUITES, _PROJECT = (Path(__file__).with_name(name) for name in ("suites", "project"))
_STEADY = ("allocation", "arrays", "blas", "compiled", "interpreter", "memory", "operators")
OCCASIONAL_COSTS = ("half_of_imports", "half_of_processes", "tenth_call")
STEADY_COSTS = ("sleep", "cache_misses", "page_faults", "child", "overlap")
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
IN_THIS_PYTHON = {"environment_type": f"existing:{sys.executable}"}
# Every head edits `start`, here and in C, which every case runs. That moves the other C functions.
_PACKAGE = """\
import importlib.util

UNITS = {units}


def start():
    if importlib.util.find_spec("work.native"):
        importlib.import_module("work.native").start()
    return {steps}


start()
"""


def _installing(**requirements: str) -> dict[str, object]:
    return {
        "environment_type": "uv",
        "pythons": ["3.11"],
        "matrix": {"req": requirements, "env_nobuild": ONE_THREAD},
        # The leanest install there is, since asv repeats it at every switch of commit.
        "build_command": [],
        "install_command": ["python -m pip install --no-deps --no-build-isolation {build_dir}"],
    }


@dataclass(frozen=True)
class Head:
    branch: str
    # Extra work in percent, by the name of the case without `time_`.
    extra: Mapping[str, int]


@dataclass(frozen=True)
class Subject:
    repository: Repository
    names: Sequence[str]
    is_pytest: bool = False

    @classmethod
    def steady(cls, path: Path) -> "Subject":
        return cls.create(path, _modules(*_STEADY), _installing(mxnet="1.9.1", numpy="1.23.5"))

    @classmethod
    def lucky(cls, path: Path) -> "Subject":
        return cls.create(path, _modules("luck"), _installing())

    @classmethod
    def with_slow_setup(cls, path: Path) -> "Subject":
        return cls.create(path, _modules("slow_setup"), _installing())

    @classmethod
    def with_hidden_costs(cls, path: Path) -> "Subject":
        files = {**_modules("hidden", "_costs"), "tenth.json": json.dumps(_costs.calibrate())}
        names = [f"{kind}_{n}" for kind in (*OCCASIONAL_COSTS, *STEADY_COSTS) for n in range(5)]
        return cls.create(path, files, _installing(numpy="1.23.5"), names)

    @classmethod
    def create(
        cls,
        path: Path,
        suite: Mapping[str, str],
        keys: Mapping[str, object],
        names: Sequence[str] = (),
    ) -> "Subject":
        shutil.copytree(_PROJECT, path)
        (path / "suite").mkdir()
        (path / "work").mkdir()
        for name, text in {**_modules("__init__", "_units"), **suite}.items():
            (path / "suite" / name).write_text(text)
        config = {"version": 1, "project": "work", "repo": ".", "benchmark_dir": "suite"}
        (path / "asv.conf.json").write_text(json.dumps({**config, "branches": ["main"], **keys}))
        (path / ".gitignore").write_text("env\nresults\n__pycache__\n")
        subject = cls(
            Repository(path), names or re.findall(r"\btime_(\w+)", "".join(suite.values()))
        )
        subject.repository.run("init", "--quiet", "--initial-branch=main")
        subject.commit("main", {})
        return subject

    def head(self, sizes: Sequence[int], shift: int = 0) -> Head:
        """Deals `sizes` out over the cases. Over all shifts, each case gets each size."""
        extra = {name: sizes[(i + shift) % len(sizes)] for i, name in enumerate(self.names)}
        branch = f"plus-{'-'.join(map(str, sizes))}-shift-{shift % len(sizes)}"
        self.repository.run("checkout", "--quiet", "-B", branch, "main")
        self.commit(branch, extra)
        return Head(branch, extra)

    def commit(self, message: str, extra: Mapping[str, int]) -> None:
        units = {name: 100 + extra.get(name, 0) for name in self.names}
        root, steps = self.repository.path, 1 + 6 * bool(extra)
        (root / "work/__init__.py").write_text(_PACKAGE.format(units=units, steps=steps))
        (root / "work/same.py").touch()
        (root / "steps.h").write_text("STEP " * steps)
        self.repository.run("add", "--all")
        options = ["--quiet", "--no-gpg-sign", "--no-verify"]
        self.repository.run("commit", *options, "--message", message, env=FIXED_IDENTITY)


def _modules(*names: str) -> dict[str, str]:
    return {f"{name}.py": (_SUITES / f"{name}.py").read_text() for name in names}
