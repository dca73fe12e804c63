"""`asvbot catalogue`: the operator suite, and a config that builds a framework's own repository."""

import json
import shutil
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from asvbot.choices import Framework
from asvbot.errors import UsageError
from asvbot.git import Repository
from asvbot.host.files import write_whole

_CONFIG, _SUITE = "asv.conf.json", "benchmarks/asvbot_ops"
_WHEEL = "python -m pip wheel --no-deps -w {build_cache_dir} {build_dir}"
# MXNet's setup.py installs its library where MXNet does not look for it.
_PLACE_LIBRARY = (
    "import shutil, sysconfig; "
    "shutil.copy('mxnet/libmxnet.so', sysconfig.get_path('purelib') + '/mxnet')"
)
# A file that only the framework's repository has, what it needs beside it, and its other keys.
_FRAMEWORKS: dict[Framework, tuple[str, dict[str, str], dict[str, Any]]] = {
    Framework.PYTORCH: ("torch/__init__.py", {"numpy": ""}, {"project": "torch"}),
    Framework.CUPY: ("cupy/__init__.py", {"numpy": "", "scipy": ""}, {"project": "cupy"}),
    Framework.MXNET: (
        "python/mxnet/__init__.py",
        {"numpy": "1.23.5", "cmake": "3.31.6", "ninja": ""},
        {
            "project": "mxnet",
            "build_command": [
                "cmake -B build -G Ninja -DCMAKE_BUILD_TYPE=Release -DUSE_CUDA=OFF"
                " -DUSE_OPENCV=OFF -DUSE_MKLDNN=ON -DUSE_ONEDNN=ON",
                "cmake --build build --target mxnet",
                f"{_WHEEL}/python",
            ],
            "install_command": [
                "in-dir={env_dir} python -m pip install {wheel_file}",
                f'in-dir={{env_dir}} python -c "{_PLACE_LIBRARY}"',
            ],
        },
    ),
}


def set_up(framework: Framework, force: bool) -> str:
    """Returns what it did. Modules that the user has added to the suite stay."""
    repository = Repository.containing(Path.cwd())
    root, (landmark, requirements, own) = repository.path, _FRAMEWORKS[framework]
    if not (root / landmark).is_file():
        raise UsageError(f"This is not a clone of {framework}: it has no {landmark}.")
    for name in (_CONFIG, f"{_CONFIG}c", _SUITE):
        if (root / name).exists() and (not force or name.endswith("jsonc")):
            how = "Move it away" if name.endswith("jsonc") else "To replace it, pass --force"
            raise UsageError(f"{name} exists. {how}.")
    config = {
        "version": 1,
        "project": "",
        "repo": ".",
        "branches": [repository.default_branch()],
        "benchmark_dir": _SUITE,
        "environment_type": "virtualenv",
        "pythons": ["3.11"],
        "matrix": {
            "req": requirements,
            "env_nobuild": {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"},
        },
        "build_command": [_WHEEL],
        "install_timeout": 6 * 3600,
        **{f"{name}_dir": f".asv/{name}" for name in ("env", "results", "html")},
        **own,
    }
    copy_catalogue(root / _SUITE)
    write_whole(root / _CONFIG, [json.dumps(config, indent=4), "\n"])
    return f"Wrote {_CONFIG} and {_SUITE}/."


def copy_catalogue(folder: Path) -> None:
    catalogue = find_spec("asvbot_ops")
    assert catalogue and catalogue.origin
    ignore = shutil.ignore_patterns("__pycache__")
    shutil.copytree(Path(catalogue.origin).parent, folder, ignore=ignore, dirs_exist_ok=True)
