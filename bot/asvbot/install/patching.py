"""Brings a pure-Python install to an edited working tree by copying the edits, with no build."""

import re
from collections.abc import Mapping
from fnmatch import fnmatch
from pathlib import Path, PurePosixPath

from asvbot.config.asv_config import AsvConfig
from asvbot.errors import UsageError
from asvbot.install.manifest import Manifest, object_id
from asvbot.install.requests import Built
from asvbot.project.commits import Project

# Outside the installed packages, no build reads these.
_NO_INPUT = ("test*/*", "doc*/*", "examples/*", "*.md", "*.rst", "*.json", "*.html", "*.log")
_SOURCE_FOLDERS = ("", "src", "python", "lib")


def edits_to(built: Built, project: Project, installed: str) -> dict[str, bytes] | None:
    """What makes the commit `installed` into head. None unless a build would do just that."""
    config = project.config
    commands = config.install_command or [] if isinstance(config, AsvConfig) else []
    if not all(re.search(r"pip install\b", command) for command in commands):
        return None
    try:
        before = project.repository.files(project.repository.commit(installed))
    except UsageError:
        return None
    after = project.files["head"]
    changed = {path for path in before.keys() | after.keys() if before.get(path) != after.get(path)}
    sources = _sources(built.manifest, project, before)
    if not sources:
        return None
    edits, packages = {}, {PurePosixPath(path).parent for path in sources} - {PurePosixPath()}
    for path in changed:
        if path in sources and (project.root / path).is_file():
            edits[sources[path]] = content = (project.root / path).read_bytes()
            if object_id(content) != after.get(path):
                return None
        elif path in sources or not _is_no_input(path, packages, project):
            return None
    return edits


def patched(built: Built, edits: Mapping[str, bytes], commit: str) -> Built:
    for name, content in edits.items():
        file = Path(built.site_packages, name)
        mode = file.stat().st_mode
        # The other side may share the file. Bytecode would miss an edit within the same second.
        for old in (file, *file.parent.glob(f"__pycache__/{file.stem}.*.pyc")):
            old.unlink()
        file.write_bytes(content)
        file.chmod(mode)
    files = {**built.manifest.files, **{name: object_id(each) for name, each in edits.items()}}
    environ = {k: commit if k == "ASV_COMMIT" else v for k, v in built.environ.items()}
    manifest = built.manifest.model_copy(update={"files": files})
    return built.model_copy(update={"manifest": manifest, "environ": environ})


def _is_no_input(path: str, packages: set[PurePosixPath], project: Project) -> bool:
    is_harmless = project.is_in_suite(path) or any(fnmatch(path, each) for each in _NO_INPUT)
    return is_harmless and packages.isdisjoint(PurePosixPath(path).parents)


def _sources(manifest: Manifest, project: Project, files: Mapping[str, str]) -> dict[str, str]:
    """By path in the repository, each installed file. Empty if the build made any but a version."""
    own = [each for each in manifest.packages.values() if each.origin == "repository"]
    names = set(own[0].files) if len(own) == 1 else set()
    for folder in _SOURCE_FOLDERS:
        paths = {name: str(project.subdir / folder / name) for name in names}
        made = {name for name in names if files.get(paths[name], "") != manifest.files.get(name)}
        if made != names and all(fnmatch(Path(name).name, "*version*.py") for name in made):
            return {paths[name]: name for name in names - made}
    return {}
