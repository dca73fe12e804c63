"""The job in which a project itself runs its pytest benchmarks, in a workflow or with tox."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import PurePosixPath

import yaml

from asvbot.git import Repository

_RUNS_PYTEST = re.compile(r"^[^#\n]*?(?<![\w-])pytest (.*)", re.MULTILINE)
# These choose the config and the plugins. The others are mostly about output.
_OPTIONS = re.compile(r"(?<!\S)(-[cpo]) ([\w./:=-]+)(?!\S)")
_PIP_INSTALL = re.compile(r"^[^#\n]*\bpip3? install (.*)", re.MULTILINE)
_PLAIN = ("-U", "--upgrade", "-q", "--quiet", "--system", ".")
_PACKAGE = re.compile(r"[a-zA-Z][\w-]*(\[[\w,-]+\])?([<>=!~]=?[\w.*]+,?)*")
_TOOL = re.compile(
    r"(pip|uv|poetry|pdm|hatch|tox|nox|build|wheel|pipx|pytest.(codspeed|benchmark))\b"
)
_WORD = r"""[= ]["']?([\w.,/-]+)"""
_NAMING = {
    "extras": rf"(?:--extras?|-E){_WORD}|\.\[([\w., -]+)\]|^extras *= *([\w., -]+)",
    "groups": rf"(?:--group|--with|-G){_WORD}|^dependency_groups *= *([\w., -]+)",
    "requirements": r"(?<!\S)(?:-r ?|--requirements?[= ])([\w./-]+)",
}


@dataclass(frozen=True)
class OwnJob:
    script: str = ""
    # What follows `pytest`.
    arguments: str = ""

    @property
    def options(self) -> list[str]:
        return [word for option in _OPTIONS.findall(self.arguments) for word in option]

    @property
    def packages(self) -> list[str]:
        """Those that it names to pip, on lines with nothing else."""
        lines = (line.split() for line in _PIP_INSTALL.findall(self.script))
        plain = ([word.strip("'\"") for word in line if word not in _PLAIN] for line in lines)
        named = (word for line in plain if all(map(_PACKAGE.fullmatch, line)) for word in line)
        return [word for word in dict.fromkeys(named) if not _TOOL.match(word)]

    def names(self, kind: str) -> set[str]:
        """Of the extras, groups or requirement files that it seems to install."""
        found = re.finditer(_NAMING[kind], self.script, re.MULTILINE)
        return {n for each in found for n in re.split("[, ]+", each[each.lastindex or 0]) if n}


def own_job(
    repository: Repository, commit: str, top: PurePosixPath, paths: Sequence[PurePosixPath]
) -> OwnJob:
    """`paths` are those of its benchmarks."""
    names = (re.escape(str(path.relative_to(top))) for path in paths)
    signs = [
        "--codspeed",
        "--benchmark-(?!skip|disable)",
        *(rf"(?<![\w-]){n}" for n in names if "bench" in n),
    ]
    for script in _scripts(repository, commit, top):
        for arguments in _RUNS_PYTEST.findall(script.replace("\\\n", " ")):
            if re.search("|".join(signs), arguments) and "--ignore" not in arguments:
                return OwnJob(script, arguments)
    return OwnJob()


def _scripts(repository: Repository, commit: str, top: PurePosixPath) -> Iterator[str]:
    for path in repository.grep(commit, "pytest", ":(top).github/workflows/*.y*ml"):
        with suppress(yaml.YAMLError, RecursionError, AttributeError, KeyError, TypeError):
            workflow = yaml.load(repository.read(commit, path) or "", yaml.CBaseLoader)
            for job in workflow["jobs"].values():
                steps = (each.get("with", {}) | each for each in job.get("steps", ()))
                yield "\n".join(each.get("run", "") for each in steps)
    yield from re.split(r"\n\[", repository.read(commit, str(top / "tox.ini")) or "")
