"""Which of a commit's files are tests, and where pytest is to look for benchmarks among them."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from asvbot.config.pyproject import BUILD_FILES
from asvbot.config.suite_config import SuiteConfig
from asvbot.errors import UsageError
from asvbot.git import Repository
from asvbot.project.own_job import OwnJob, own_job
from asvbot.project.packages import is_aside, pyproject_in

_FIXTURE = r"(?:codspeed_)?benchmark(?:_weave)?\b"
_TAKES_FIXTURE = re.compile(rf"\bdef (\w+)\s*\((?:[^()]|\([^()]*\))*?(?<![\w.]){_FIXTURE}\s*[,:)]")
_NAMING = r"(?:add_marker|usefixtures|getfixturevalue)\([^)]*[\"']"
_MARKS = re.compile(rf"\b(?:mark\.|{_NAMING}){_FIXTURE}")
_TEST_FILE = re.compile(r"(test_.*|.*_test|conftest)\.py")
_TEST_WORDS = r"tests?|bench(es|marks?|marking)?|perf(ormance)?|speed"
_TEST_FOLDER = re.compile(rf"(.*[_-])?({_TEST_WORDS})([_-].*)?", re.IGNORECASE)
# A package that is named in any other way may well be the project's own code.
_TEST_PACKAGE = re.compile(r"(.*_)?tests?|bench|benches|benchmarks", re.IGNORECASE)
# The word after one of these is its value, even if it is a path too.
_TAKES_VALUE = re.compile(
    r"-[ckmop]|--(config-file|confcutdir|rootdir|basetemp|deselect|ignore(-glob)?|cov(-config)?)"
)


@dataclass(frozen=True)
class TestFiles:
    """Paths are from the repository's root."""

    # For pytest to collect, if the user names none.
    to_collect: Sequence[PurePosixPath]
    # The files and folders that make up the suite, as opposed to the code that it measures.
    own: Sequence[PurePosixPath]
    # Of the files with benchmarks, and the conftests above them.
    texts: Mapping[PurePosixPath, str]
    job: OwnJob


@dataclass(frozen=True)
class Tests:
    """A suite of pytest's, as its workers are told of it."""

    own_paths: Sequence[str]
    # From the project's folder.
    paths: Sequence[str]
    arguments: Sequence[str]


def find_tests(repository: Repository, commit: str, config: SuiteConfig) -> TestFiles:
    top = PurePosixPath(config.repo_subdir or "")
    files = [PurePosixPath(path) for path in repository.files(commit)]
    others = {f.parent for f in files if f.name in BUILD_FILES and top in f.parent.parents}
    others = {folder for folder in others if not _TEST_FOLDER.fullmatch(folder.name)}
    declared = pyproject_in(repository, commit, top)
    # A workspace whose root is no package has its members' benchmarks.
    if declared.table("tool", "uv", "workspace") and not declared.is_package:
        others = {folder for folder in others if is_aside(folder / "file", top)}
    mentioning = map(PurePosixPath, repository.grep(commit, "benchmark", "*.py"))
    texts = {
        path: repository.read(commit, str(path)) or ""
        for path in mentioning
        if top in path.parents and others.isdisjoint(path.parents)
    }
    found = {path: text for path, text in texts.items() if _has_benchmarks(path, text)}
    to_collect = _outermost(set(_places(found, repository, commit, top)))
    folders = {path.parent for path in found}
    packages = {path.parent for path in files if path.name == "__init__.py"}
    with_tests = repository.grep(commit, "^[[:space:]]*(async )?def (test|describe)", "*test*.py")
    named_files = set(filter(_is_named, map(PurePosixPath, with_tests)))
    own = set()
    for path in files:
        if path in found or path in named_files or path.name == "conftest.py":
            named = (f for f in reversed(path.parents) if _is_for_tests(f, f in packages, config))
            if folder := next(named, None):
                own.add(folder)
            elif path.name == "conftest.py" or path.parent in folders:
                own.add(path)
    # A package's own pytest plugin is part of its build.
    own -= {path for path, text in found.items() if _is_plugin(path, text)}
    conftests = {folder / "conftest.py" for path in found for folder in path.parents} & set(files)
    texts = {path: repository.read(commit, str(path)) or "" for path in conftests} | found
    return TestFiles(
        to_collect, _outermost(own), texts, own_job(repository, commit, top, to_collect)
    )


def no_benchmarks(config: SuiteConfig, where: str = "") -> str:
    return (
        f"No test of {config.folder}{where} uses the `benchmark` fixture or marker, and no asv "
        "config is in use. Commit such a test, or name its path with --pytest-args. --config "
        "names a package's own pyproject.toml, or an asv config. "
        "--suite names the repository of an asv suite. `asvbot init --starter pytest` writes one."
    )


def split_arguments(arguments: Sequence[str], files: Sequence[str]) -> tuple[list[str], list[str]]:
    """Those that name some of the `files` to collect, and the others."""
    if "--pyargs" in arguments:
        raise UsageError("With --pyargs, each side would run its own tests. Name their paths.")
    known = {each for file in map(PurePosixPath, files) for each in (file, *file.parents)}
    paths: list[str] = []
    others: list[str] = []
    for before, word in zip(["", *arguments], arguments, strict=False):
        is_path = word and PurePosixPath(word.partition("::")[0]) in known
        (paths if is_path and not _TAKES_VALUE.fullmatch(before) else others).append(word)
    return paths, others


def _has_benchmarks(path: PurePosixPath, text: str) -> bool:
    """In a library, a parameter named `benchmark` can be anything."""
    takers = _TAKES_FIXTURE.findall(text)
    if _is_named(path) or re.search(r"^\s*(import|from) pytest\b", text, re.M):
        return bool(takers or _MARKS.search(text))
    is_used = re.search(r"(?<![\w.])(?<!def )benchmark(\(|\.pedantic)|@benchmark\b", text)
    return any(name.startswith("test") or (is_used and name.startswith("bench")) for name in takers)


def _is_plugin(path: PurePosixPath, text: str) -> bool:
    has_tests = _is_named(path) or re.search(r"\bdef test", text)
    return not has_tests and bool(re.search(r"@(\w+\.)?fixture\b|\bdef pytest_", text))


def _places(
    found: Mapping[PurePosixPath, str], repository: Repository, commit: str, top: PurePosixPath
) -> Iterator[PurePosixPath]:
    """A test anywhere may get its benchmark from a plugin, or from a class that it imports."""
    stems = "|".join(path.stem for path in found if path.stem.isidentifier())
    imports = rf"^[[:space:]]*(from|import) (.*[ .])?({stems})([ ,].*)?$"
    importers = map(PurePosixPath, repository.grep(commit, imports, "*.py") if stems else ())
    yield from (path.parent for path in importers if top in path.parents and _is_named(path))
    for path, text in found.items():
        yield top if _is_plugin(path, text) else path.parent if _is_named(path) else path


def _is_named(path: PurePosixPath) -> bool:
    return bool(_TEST_FILE.fullmatch(path.name))


def _is_for_tests(folder: PurePosixPath, is_package: bool, config: SuiteConfig) -> bool:
    is_projects = folder.name.lower().replace("-", "_") == config.project.lower().replace("-", "_")
    holds_project = PurePosixPath(config.repo_subdir or "").is_relative_to(folder)
    names = _TEST_PACKAGE if is_package else _TEST_FOLDER
    return bool(names.fullmatch(folder.name)) and not (is_projects or holds_project)


def _outermost(paths: set[PurePosixPath]) -> list[PurePosixPath]:
    return sorted(path for path in paths if paths.isdisjoint(path.parents))
