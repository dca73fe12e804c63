"""A first benchmark, for a project that has none."""

import json
from pathlib import Path, PurePosixPath

from asvbot.config.pyproject import BUILD_FILES, Pyproject
from asvbot.errors import UsageError
from asvbot.git import Repository
from asvbot.host.files import write_whole
from asvbot.project.packages import is_aside
from asvbot.report import templating

OFFER = "There are no benchmarks yet. To get a first one, add --starter pytest or --starter asv."
_FILES = {"pytest": "benchmarks/test_benchmarks.py", "asv": "benchmarks/benchmarks.py"}
_NO_PACKAGES = ("setup", "conftest", "noxfile", "manage", "benchmarks", "scripts", "tools")


def write_starter(form: str) -> tuple[Path, str]:
    """In the current folder if that has a build file, or else at the root. Gives the config."""
    repository = Repository.containing(Path.cwd())
    folder = Path.cwd().resolve() if _build_file(Path.cwd()) else repository.path
    build_file, package = _build_file(folder), _package_in(folder)
    say = templating.macros("starter.j2")
    texts = {_FILES[form]: getattr(say, form)(package)}
    config = "asv.conf.json" if form == "asv" else build_file or BUILD_FILES[0]
    if form == "asv":
        subdir = folder.relative_to(repository.path).parts
        keys = {
            "version": 1,
            "project": Pyproject.in_folder(folder).name or package,
            "repo": "/".join([".."] * len(subdir)) or ".",
            **({"repo_subdir": "/".join(subdir)} if subdir else {}),
            "branches": [repository.default_branch()],
            "environment_type": "virtualenv" if build_file else "existing",
            **{f"{name}_dir": f".asv/{name}" for name in ("env", "results", "html")},
        }
        texts[config] = json.dumps(keys, indent=2) + "\n"
    for name, text in texts.items():
        if (folder / name).exists() and (folder / name).read_bytes() != text.encode():
            raise UsageError(f"{name} exists, and --starter replaces nothing. Leave that flag out.")
    empty = "benchmarks/__init__.py" if form == "asv" else config
    texts |= {} if (folder / empty).exists() else {empty: ""}
    for name, text in texts.items():
        write_whole(folder / name, [text])
    return folder / config, say.next_steps(list(texts), package).strip()


def _build_file(folder: Path) -> str:
    return next((name for name in BUILD_FILES if (folder / name).is_file()), "")


def _package_in(folder: Path) -> str:
    """The one named as the project is, or else the first."""
    places = (folder / "src", folder / "python", folder)
    packages = (file.parent for place in places for file in sorted(place.glob("*/__init__.py")))
    modules = (file for place in places for file in sorted(place.glob("*.py")))
    names = [
        path.stem
        for path in (*packages, *modules)
        if path.stem.isidentifier() and path.stem not in _NO_PACKAGES
        if not is_aside(PurePosixPath(path.stem, "file"), PurePosixPath())
        if not path.stem.startswith("test_")
    ]
    own = (Pyproject.in_folder(folder).name or "").lower().replace("-", "_")
    if not (names or own):
        raise UsageError(f"There is no Python package in {folder}, or in its src.")
    return own if own in names or not names else names[0]
