"""Which files are tests, which code is a side's own, and what gets installed."""

import os

import pytest

from asvbot.config.settings import Pytest
from asvbot.errors import UsageError
from asvbot.install import needs
from asvbot.measure.process.worker.pytest_suite.grafting import Graft
from asvbot.project.commits import open_project
from asvbot.project.locating import locate
from asvbot.project.pytest_files import split_arguments
from tests.support.projects import assert_refused

_TEST = "def test_a(\n    tmp_path: Path,\n    benchmark: Fixture,\n): ..."
_EXTRAS = "project.optional-dependencies = {a=['PyYAML'], b=['six'], c=['idna']}"
_OPTIONAL = "try: import six\nexcept ImportError: pass"
_JOBS = """
jobs:
  tests:
    steps: [{run: "pip install .[c]\\npytest --benchmark-skip -p other"}]
  speed:
    steps: [{run: poetry install --extras "b"}, {with: {run: pytest -v --codspeed -p no:x}}]
"""
_FIXTURE = "import pytest\n@pytest.fixture\ndef timed(benchmark): ..."


def opened(project, files, head=None):
    project.write(files)
    project.branch(head)
    return open_project(locate(project.path, None), "main", "HEAD", project.path.parent)


@pytest.mark.parametrize(
    ("files", "to_collect", "own"),
    [
        (
            {"bench/test_a.py": _TEST, "tests/test_b.py": "def test_b(): ..."},
            ["bench"],
            ["bench", "tests"],
        ),
        ({"tests/a/conftest.py": _FIXTURE}, ["tests/a"], ["tests"]),
        ({"perf/bench_a.py": _TEST}, ["perf/bench_a.py"], ["perf"]),
        ({"test_a.py": "pytestmark = pytest.mark.benchmark"}, ["."], ["test_a.py"]),
        ({"pkg/test_a.py": _TEST, "pkg/ab_test.py": ""}, ["pkg"], ["pkg/test_a.py"]),
        ({"perf/test_a.py": _TEST, "perf/__init__.py": ""}, ["perf"], ["perf/test_a.py"]),
        ({"pkg/plugin.py": _FIXTURE}, ["."], []),
        (
            {"tests/a/base.py": _TEST, "tests/b/test_b.py": "from ..a.base import Base"},
            ["tests/a/base.py", "tests/b"],
            ["tests"],
        ),
        ({"pkg/stats.py": "def alpha(returns, benchmark): return benchmark(returns)"}, [], []),
        ({"other/pyproject.toml": "", "other/test_a.py": _TEST}, [], []),
    ],
)
def test_finds_the_tests(project, files, to_collect, own):
    found = opened(project, files).test_files["head"]

    assert [list(map(str, each)) for each in (found.to_collect, found.own)] == [to_collect, own]


@pytest.mark.parametrize(
    "path, text, options",
    [
        (".github/workflows/a.yml", _JOBS, ["-p", "no:x"]),
        (".github/workflows/a.yml", "pytest: [", []),
        (
            "tox.ini",
            "[a]\ncommands = pytest -c /dev/null -n0 bench/ {posargs}",
            ["-c", "/dev/null"],
        ),
    ],
)
def test_takes_the_options_of_the_projects_own_job(project, path, text, options):
    found = opened(project, {path: text, "bench/test_a.py": _TEST}).test_files["head"]

    assert found.job.options == options


def test_a_path_that_is_an_options_value_is_not_one_to_collect():
    arguments = ["-k", "tests", "--ignore", "tests/a.py", "./tests/", "-x", "b.py::test_c"]

    paths, others = split_arguments(arguments, ["tests/a.py", "b.py"])

    assert paths == ["./tests/", "b.py::test_c"]
    assert others == ["-k", "tests", "--ignore", "tests/a.py", "-x"]


def test_all_code_but_the_tests_becomes_the_sides_own(tmp_path):
    places = {
        "tree": "src/pkg/__init__.py src/pkg/new.py src/pkg/tests/test_a.py ns/inner/__init__.py "
        "tools/loose.py new.py data/a.txt conftest.py quick.py",
        "checkout": "src/pkg/__init__.py tools/loose.py tools/gone.py data/a.txt conftest.py "
        "quick.py",
        "site": "pkg/__init__.py pkg/native.so pkg/tests/test_a.py ns/inner/__init__.py "
        "quick.abi3.so",
        "user": "mine.py",
    }
    for place, names in places.items():
        for name in names.split():
            (tmp_path / place / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / place / name).write_text(place)
    tree = tmp_path / "tree"
    (tree / "linked").symlink_to(tmp_path / "user")

    graft = Graft(
        str(tree), ["src/pkg/tests"], str(tmp_path / "site"), os.listdir(tmp_path / "site")
    )
    graft.put_in(str(tmp_path / "checkout"))

    walk = os.walk(tree, followlinks=True)
    files = [tree / folder / name for folder, _, names in walk for name in names]
    assert {str(file.relative_to(tree)): file.read_text() for file in files} == {
        "src/pkg/__init__.py": "site",
        "src/pkg/native.so": "site",
        "ns/inner/__init__.py": "site",
        "tools/loose.py": "checkout",
        "tools/gone.py": "checkout",
        "src/pkg/tests/test_a.py": "tree",
        "data/a.txt": "tree",
        "conftest.py": "tree",
        "linked/mine.py": "user",
    }
    assert graft.import_folders == [str(tree / "src")]


@pytest.mark.parametrize(
    ("files", "named", "flags"),
    [
        ({"setup.py": "setup(extras_require={'doc': [], 'test': T})"}, {}, "--extra test"),
        ({"requirements/ci.txt": "pytest_codspeed==5"}, {}, "--requirements requirements/ci.txt"),
        (
            {"pyproject.toml": "project.optional-dependencies = {Tests=['a'], all=['b']}"},
            {"extras": ["all"]},
            "--extra all --extra tests",
        ),
        (
            {"pyproject.toml": "tool.poetry.group.dev.dependencies.pytest-benchmark = '^4'"},
            {},
            "--group dev",
        ),
        (
            {"pyproject.toml": "dependency-groups = {a=['pytest-benchmark'], b=['pytest']}"},
            {"groups": ["b"]},
            "--group b",
        ),
        (
            {"pyproject.toml": _EXTRAS, "tests/test_a.py": f"import yaml\n{_OPTIONAL}\n{_TEST}"},
            {},
            "--extra a",
        ),
        (
            {"pyproject.toml": _EXTRAS, "tests/test_a.py": _TEST, ".github/workflows/a.yml": _JOBS},
            {},
            "--extra b",
        ),
    ],
)
def test_chooses_what_the_tests_need(project, files, named, flags):
    wanted = needs.chosen(opened(project, files), "head", Pytest(**named))

    assert needs.as_flags(wanted) == flags


def test_base_gets_a_group_that_only_head_declares(project):
    head = "project.name = 'lib'\ndependency-groups.new = ['Lib[x]', 'six ; os_name == \"{a}\"']"
    both = opened(project, {}, {"pyproject.toml": head})

    base, head = (needs.needs_of(both, s, Pytest(groups=["new"])) for s in ("base", "head"))

    assert base.listed["the group new"] == ("Lib[x]", 'six; os_name == "{a}"') and not base.groups
    assert head.groups == ("new",)
    with pytest.raises(UsageError, match=r"no group named 'old'\. It has: new"):
        needs.needs_of(both, "base", Pytest(groups=["old"]))


def test_finds_the_one_project_below(project):
    files = {"pyproject.toml": None, "py/lib/pyproject.toml": "", "py/lib/test_a.py": _TEST}

    found = opened(project, files)

    assert found.config.repo_subdir == "py/lib"
    assert list(map(str, found.test_files["head"].to_collect)) == ["py/lib"]


@pytest.mark.slow
def test_says_what_is_missing(project):
    project.commit()
    for command in ("list", "init"):
        done = project.asvbot(command)
        assert_refused(done, 2, "uses the `benchmark` fixture", "--starter pytest")

    project.suite("import absent\ndef test_a(benchmark): ...")
    project.commit()
    assert_refused(project.asvbot("list"), 3, "No module named 'absent'", "--group")
    assert_refused(project.asvbot("list", "--pytest-args=--nope"), 3, "unrecognized arguments")


@pytest.mark.slow
def test_init_and_doctor_know_the_suite(project):
    project.suite("def test_a(benchmark): ...\ndef test_b(benchmark): ...")
    project.commit({".asvbot/settings.toml": None})

    assert project.asvbot("init", "--action", "owner/asvbot@abc").returncode == 0

    settings = (project.path / ".asvbot/settings.toml").read_text()
    assert 'config = "pyproject.toml"' in settings
    assert "pytest, with tests." in project.asvbot("doctor").stdout
    project.commit({".asvbot/settings.toml": settings.replace('# args = ""', 'args = "-k _b"')})
    project.commit({"more.txt": "six"})
    listed = project.asvbot("list", "-E", "existing", "--requirements", "more.txt")
    assert listed.stdout == "tests/test_it.test_b\n"
    assert "each side gets" not in listed.stderr
