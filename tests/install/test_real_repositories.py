"""Repositories and configs in the forms that projects have them."""

import itertools
import json
import sys
import zipfile
from types import SimpleNamespace

import pytest

from asvbot.git import Repository
from asvbot.install.process.asv_commands import choose_commands
from tests.project.test_project import snapshot
from tests.support.projects import assert_refused, run_asv

pytestmark = pytest.mark.slow

DOUBLED = {"track_cost": (1, 2)}
# The least that asv can install.
COPYING = {
    "environment_type": "uv",
    "build_command": [],
    "uninstall_command": [],
    "install_command": ["python {build_dir}/install.py"],
}
INSTALL = "import shutil, sysconfig; shutil.copy({!r}, sysconfig.get_path('purelib') + '/lib.py')"


def move_to(project, path):
    project.path, project.git = path, Repository(path)


def test_a_shallow_detached_checkout_with_no_base_branch(project, tmp_path):
    project.branch({"lib.py": "COST = 2"})
    project.git.run("update-ref", "refs/pull/1/head", project.commit())
    project.git.run("checkout", "--quiet", "main")
    project.git.run("branch", "-D", "feature")
    origin = project.path
    (tmp_path / "ci").mkdir()
    move_to(project, tmp_path / "ci")
    project.git.run("init", "--quiet")
    project.git.run("remote", "add", "origin", origin.as_uri())
    project.git.run("fetch", "--quiet", "--depth=1", "origin", "refs/pull/1/head")
    project.git.run("checkout", "--quiet", "--detach", "FETCH_HEAD")

    origin.rename(tmp_path / "away")
    assert_refused(project.asvbot("compare", "main"), 2, "Run: git fetch", "refs/heads/main")
    (tmp_path / "away").rename(origin)
    assert project.values() == DOUBLED


def test_uncommitted_changes_in_a_worktree_are_the_head(project, tmp_path):
    project.commit()
    main = project.path
    project.git.run("worktree", "add", "--quiet", "--detach", str(tmp_path / "other tree"))
    move_to(project, tmp_path / "other tree")
    project.write({"lib.py": "from untracked import COST", "untracked.py": "COST = 2"})
    before = snapshot(main), snapshot(project.path)
    assert project.values("--uncommitted") == DOUBLED
    assert (snapshot(main), snapshot(project.path)) == before


def test_a_config_from_windows_with_comments_plugins_and_keys_that_asv_ignores(project):
    config = json.loads((project.path / "asv.conf.json").read_text())
    keys = {"plugins": [".own_plugin"], "repo_subdir": "python", "notes": 1, "pythons": ["same"]}
    text = json.dumps(config | keys, indent=2)[:-2] + ", // The end\n}"
    project.write({"asv.conf.json": None, "own_plugin.py": "", "python/lib.py": "COST = 1"})
    (project.path / "bench.json").write_text(text, "utf-8-sig", newline="\r\n")
    project.branch({"python/lib.py": "COST = 2"})
    assert project.values("--config=bench.json") == DOUBLED


def test_a_suite_that_puts_the_checkout_on_its_path_is_refused(project):
    insert = "import pathlib, sys; sys.path.insert(0, str(pathlib.Path(__file__).parents[1]))"
    project.write({"benchmarks/__init__.py": f"import more; {insert}", "more.py": ""})
    project.branch({"lib.py": "COST = 2"})
    assert_refused(project.asvbot("compare"), 3, "Both sides import lib from")


def test_a_submodule_and_a_flat_matrix(project, tmp_path):
    part = type(project)(tmp_path / "part")
    part.commit()
    allowed = ("-c", "protocol.file.allow=always")
    project.git.run(*allowed, "submodule", "--quiet", "add", str(part.path), "part")
    project.configure(
        **COPYING,
        matrix={"six": ["1.14.0"]},
        exclude=[{"six": "1.14.0"}],
        include=[{"python": "{}.{}".format(*sys.version_info), "six": "1.15.0"}],
    )
    project.write({"install.py": INSTALL.format("part/lib.py")})
    project.branch()
    part.commit({"lib.py": "COST = 2"})
    project.git.run(*allowed, "submodule", "--quiet", "update", "--remote")
    project.commit()
    (tmp_path / "git").mkdir()
    (tmp_path / "git/config").write_text('[protocol "file"]\nallow = always')
    done = project.compare(env={"XDG_CONFIG_HOME": str(tmp_path)})
    assert done.values == DOUBLED and len(done.report.environments) == 1
    assert done.report.environments[0].requirements == {"six": "1.15.0"}


def test_wheels_that_ci_has_built_are_not_built_again(project, tmp_path):
    project.configure(environment_type="uv", build_command=["python -c 'exit(1)'"])
    project.write({".gitmodules": f'[submodule "far"]\npath = far\nurl = {tmp_path}/absent'})
    (project.path / "far").mkdir()
    project.commit()
    project.git.run("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},far")
    project.commit()
    project.branch()
    flags = []
    for side, cost in (("base", 1), ("head", 2)):
        (tmp_path / side).mkdir()
        with zipfile.ZipFile(tmp_path / side / "lib-1-py3-none-any.whl", "w") as wheel:
            wheel.writestr("lib.py", f"COST = {cost}")
            wheel.writestr(
                "lib-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: lib\nVersion: 1"
            )
            wheel.writestr("lib-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true")
            wheel.writestr("lib-1.dist-info/RECORD", "")
        flags.append(f"--{side}-wheel={wheel.filename}")
    assert project.values(*flags) == DOUBLED


@pytest.mark.parametrize(
    "command, kept",
    [
        ("pip install . matplotlib scipy", ["pip install /a.whl matplotlib scipy"]),
        ("python -mpip install -e {build_dir}[all]", ["python -mpip install '/a.whl[all]'"]),
        ("pip install -r {conf_dir}/more.txt", ["pip install -r '{conf_dir}/more.txt'"]),
        ("pip install {wheel_file} --force-reinstall", []),
        ("pip install --no-index -f {build_cache_dir} {project}", []),
        ("pip install ./python", []),
        ("python setup.py install", []),
    ],
)
def test_a_wheel_still_gets_what_the_config_installs_beside_the_project(command, kept):
    config = SimpleNamespace(build_command=None, install_command=command)
    choose_commands(config, "/a.whl")
    assert config.install_command[0].endswith("install /a.whl")
    assert config.install_command[1:] == kept


def test_a_renamed_benchmark_is_said_to_be(project):
    project.branch()
    project.suite("def track_price(): return lib.COST")
    project.commit()
    done = project.compare()
    assert done.verdicts == {"track_cost": "removed", "track_price": "unaffected"}
    assert done.cases["track_cost"].detail == "It is now named suite.track_price."
    assert done.report.added == ("suite.track_price",)


EVERY_FEATURE = """
    from asv_runner.benchmarks.mark import parameterize, skip_benchmark, skip_for_params
    timeout = 30
    def timeraw_import(): return "import json"
    timeraw_import.repeat = 1
    def mem_list(): return [0]
    def peakmem_nothing(): pass
    def named(): return 1
    named.benchmark_name, named.pretty_name, named.unit = "other.track_name", "Pretty", "items"
    @parameterize({"n": [1, 2]})
    @skip_for_params([(2,)])
    def track_decorated(n): return n
    @skip_benchmark
    def track_never(): return 1
    class Grid:
        params, param_names = [[len, "a|b"], [None, 0.5]], ["f", "x"]
        number, repeat, rounds, warmup_time, sample_time, version = 1, 2, 1, 0, 0.001, "7"
        def setup_cache(self): return 1
        def setup(self, cache, f, x):
            if x is None and f is len: raise NotImplementedError
        def teardown(self, cache, f, x): pass
        def time_it(self, cache, f, x): spend(cache)
    class Child(Grid):
        params = [[len], [1]]
"""


def test_the_cases_are_those_of_asv_continuous(project):
    project.configure(**COPYING, branches=["main"], matrix={"env_nobuild": {"MODE": ["a", "b"]}})
    project.write({"install.py": INSTALL.format("lib.py"), ".gitignore": "env\nresults"})
    project.suite(EVERY_FEATURE, clock=True)
    head = project.branch()
    report = project.compare().report
    done = run_asv("continuous", "--quick", "main", "feature", cwd=project.path)
    theirs = {
        (result["env_name"], name, texts, value != value)
        for file in project.path.glob(f"results/*/{head[:8]}-*.json")
        for result in [json.loads(file.read_text())]
        for name, (values, params, *_) in result["results"].items()
        for texts, value in zip(itertools.product(*params), values, strict=True)
    }
    ours = {
        (case.environment, case.name, tuple(case.params.values()), case.verdict == "skipped")
        for case in report.cases
    }
    assert ours == theirs and len(ours) == 22, done.stdout
