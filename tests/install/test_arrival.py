"""Real diffs, against manifests made by hand."""

from pathlib import Path

import pytest

from asvbot.install.arrival import not_installed
from asvbot.install.environments import Install
from asvbot.install.manifest import Manifest, Package
from asvbot.project.commits import open_project
from asvbot.project.locating import locate
from tests.support.index import pyproject

MATRIX = '{"version": 1, "project": "lib", "repo": ".", "matrix": {"req": {"dep": ["%s"]}}}'
LOCK = '[[package]]\nname = "dep"\nversion = "%s"'


def missing(project, path, before, after, versions="33", own="repository", files="", **options):
    project.write(
        {"pyproject.toml": pyproject(), "lib.py": None, "lib/__init__.py": "", path: before}
    )
    project.branch({path: after})
    opened = open_project(locate(project.path, None), "main", "HEAD", project.path.parent)
    pair = {}
    for side, version in zip(("base", "head"), versions, strict=True):
        digests = dict.fromkeys(["lib/__init__.py", *files.split()], "same")
        digests |= dict.fromkeys(options.get("differing", ()), side)
        packages = {
            "dep": Package(version=version, origin="index", files=("dep/__init__.py",)),
            "python": Package(version=f"3.{version}.0", origin="system"),
            "lib": Package(version="1", origin=own, files=tuple(digests)),
        }
        manifest = Manifest(packages=packages, files=digests | {"dep/__init__.py": version})
        checkout = Path() if options.get("is_existing") else None
        pair[side] = Install("python", {}, manifest, Path(), checkout, None)
    return [each.path for each in not_installed(opened, pair, options.get("imported", {"dep"}))]


@pytest.mark.parametrize(
    "path, text",
    [
        ("requirements.txt", "dep==%s  # Why"),
        ("requirements.txt", "Dep[x] == %s ; os_name == 'posix' \\\n  --hash=sha256:0"),
        ("ci/environment.yml", "dependencies:\n  - conda-forge::dep=%s"),
        ("setup.py", "setup(install_requires=['a', 'dep==%s'])"),
        ("pyproject.toml", pyproject(dependencies=["dep==%s"])),
        ("pyproject.toml", '[tool.poetry.dependencies]\ndep = "^%s"'),
        ("asv.conf.json", MATRIX),
        (".python-version", "3.%s\n"),
        ("pyproject.toml", 'tool.uv.constraint-dependencies = ["dep==%s"]'),
        ("Pipfile.lock", '{"default": {"dep": {"version": "==%s"}}}'),
        ("conda-lock.yml", "package:\n- {name: dep, version: %s}"),
        ("uv.lock", LOCK),
        ("pixi.lock", "packages:\n- conda: https://a/linux-64/dep-%s-h0_0.conda"),
    ],
)
@pytest.mark.parametrize(
    "versions, is_missing", [("33", True), ("11", True), ("22", True), ("12", False)]
)
def test_a_pin_has_to_show_in_the_versions(project, path, text, versions, is_missing):
    assert missing(project, path, text % 1, text % 2, versions) == [path] * is_missing


@pytest.mark.parametrize(
    "path, before, after",
    [
        ("requirements.txt", "dep>=1", "dep>=2"),
        ("requirements.txt", "dep==1", "dep==1  # Not dep==2"),
        ("requirements.txt", "other==1", "other==2"),
        ("docs/requirements.txt", "dep==1", "dep==2"),
        ("tools/release/requirements.txt", "dep==1", "dep==2"),
        ("requirements-min.txt", "dep==1", "dep==2"),
        ("plugin/uv.lock", LOCK % 1, LOCK % 2),
        ("pyproject.toml", pyproject(), pyproject(dependencies=["dep<2; python_version<'3'"])),
        ("tools/dep/__init__.py", "a", "b"),
        ("examples/lib/__init__.py", "a", "b"),
        ("tools/a.c", "a", "b"),
    ],
)
def test_what_asks_for_nothing_else_is_no_doubt(project, path, before, after):
    assert not missing(project, path, before, after)


@pytest.mark.parametrize("imported, is_missing", [({"lib"}, False), (None, True)])
def test_a_package_counts_only_if_a_case_may_use_it(project, imported, is_missing):
    assert bool(missing(project, "uv.lock", LOCK % 1, LOCK % 2, imported=imported)) == is_missing


@pytest.mark.parametrize(
    "path, install, is_missing",
    [
        ("lib/a.py", {"files": "lib/a.py"}, True),
        ("lib/a.py", {"differing": ["lib/a.py"]}, False),
        ("lib/a.json", {"files": "lib/a.json"}, True),
        ("lib/a.c", {}, True),
        ("lib/a.c", {"files": "lib/a.abi3.so"}, False),
        ("lib/a.c", {"files": "lib/a.abi3.so", "own": "index"}, True),
        ("lib/a.c", {"differing": ["lib/a.abi3.so"], "own": "index"}, False),
        ("lib/a.c", {"is_existing": True}, True),
    ],
)
def test_code_has_to_show_in_the_files(project, path, install, is_missing):
    assert missing(project, path, "a", "b", **install) == [path] * is_missing
