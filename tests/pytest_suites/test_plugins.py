"""With the real plugins, a suite sees the pytest that its authors run."""

import pytest

from tests.support.projects import assert_refused, run

pytestmark = pytest.mark.slow

_PACKAGES = "pytest-benchmark pytest-codspeed pytest-xdist pytest-asyncio freezegun time-machine"
_ADVICE = "--extra, --group or --requirements"


@pytest.fixture(scope="module")
def python(tmp_path_factory):
    folder = tmp_path_factory.mktemp("plugins")
    python = folder / "bin/python"
    assert run("venv", "--without-pip", folder, cwd=folder).returncode == 0
    done = run("pip", "--python", python, "install", *_PACKAGES.split(), cwd=folder)
    assert done.returncode == 0, done.stderr
    return python


@pytest.fixture
def project(project, python):
    project.write({".asvbot/settings.toml": f'environments = ["existing:{python}"]', **addopts("")})
    return project


def addopts(text):
    config = f"""
        [tool.pytest.ini_options]
        addopts = "{text}"
        filterwarnings = ["error"]
        asyncio_default_fixture_loop_scope = "function"
        """
    return {"pyproject.toml": config}


def assert_all_double(project, count, *arguments, **options):
    project.branch({"lib.py": "COST = 2"})
    cases = project.compare("main", *arguments, **options).cases
    assert len(cases) == count
    for label, case in cases.items():
        assert (case.base, case.head) == pytest.approx((1, 2)), f"{label}: {case.detail}"


@pytest.mark.parametrize(
    ("options", "given", "flags"),
    [
        ("-n 2 --dist loadgroup", "", "--benchmark-only --benchmark-enable --codspeed"),
        ("--dist=load --benchmark-skip -p no:codspeed", "", "--benchmark-only --benchmark-enable"),
        ("-n auto -p no:benchmark", "", "--codspeed"),
        ("--benchmark-disable", "--benchmark-only", "--benchmark-only --benchmark-enable"),
    ],
)
def test_a_conftest_sees_the_authors_command_line(project, options, given, flags):
    conftest = f"""
        import os, sys, pytest

        FLAGS = set({flags.split()})
        assert {{w for w in sys.argv if w.startswith(("--bench", "--codspeed"))}} == FLAGS
        assert os.path.basename(sys.argv[0]) == "pytest"
        assert os.environ["PYTEST_VERSION"] == pytest.__version__
        assert os.path.samefile(os.environ["PWD"], ".")
        inside = []

        def pytest_addoption(parser):
            parser.addoption("--run-benchmarks", action="store_true")
            parser.addoption("--bench", default="takes a value")
            parser.addoption("--size", type=int)

        @pytest.hookimpl(wrapper=True)
        def pytest_cmdline_main():
            inside.append("main")
            yield
            inside.clear()

        @pytest.hookimpl(wrapper=True)
        def pytest_runtestloop():
            inside.append("loop")
            return (yield)

        @pytest.fixture(autouse=True)
        def check(pytestconfig):
            config, has = pytestconfig, pytestconfig.pluginmanager.hasplugin
            assert inside == ["main", "loop"]
            assert list(config.invocation_params.args) == sys.argv[1:]
            assert all(config.getoption(flag) for flag in [*FLAGS, "--run-benchmarks"])
            assert not config.getoption("benchmark_disable", False)
            assert has("benchmark") == ("--benchmark-only" in FLAGS)
            assert has("codspeed") or "--codspeed" not in FLAGS
            assert (config.option.size, config.option.dist, has("dsession")) == (7, "no", False)
        """
    project.write({"conftest.py": conftest, **addopts(options)})
    project.suite(
        """
        def test_fixture(benchmark): benchmark(spend, lib.COST)
        def test_marker(): spend(lib.COST)
        """
    )

    assert_all_double(project, 2, f"--pytest-args={given}", env={"PYTEST_ADDOPTS": "--size=7"})


def test_the_fixture_is_what_the_plugins_give(project):
    project.write(addopts("--benchmark-min-rounds=9"))
    project.suite(
        """
        import pytest_benchmark.fixture, pytest_codspeed

        def test_attributes(benchmark, pytestconfig):
            assert isinstance(benchmark, pytest_benchmark.fixture.BenchmarkFixture)
            assert isinstance(benchmark, pytest_codspeed.BenchmarkFixture)
            assert benchmark.enabled and not benchmark.cprofile and benchmark._min_rounds == 9
            benchmark(spend, lib.COST)
            stats = benchmark.stats
            assert stats.stats.mean == stats["ld15iqr"] == stats.as_dict()["stats"]["q1"]
            assert (stats.name, stats.has_error) == ("test_attributes", False)
            assert pytestconfig._benchmarksession.benchmarks == [stats]

        def test_wrapped_timer(benchmark):
            queued, clock = [], benchmark._timer

            def after_the_queue():
                while queued:
                    spend(queued.pop())
                return clock()

            benchmark._timer = after_the_queue
            benchmark(queued.append, lib.COST)
        """
    )

    assert_all_double(project, 2)


def test_coroutines_are_awaited(project):
    project.suite(
        """
        import asyncio

        async def work(loop=None):
            assert loop in (None, asyncio.get_running_loop())
            await asyncio.sleep(0)
            return spend(lib.COST) or 5

        def test_function(benchmark):
            benchmark(work)

        def test_lambda(benchmark):
            assert asyncio.run(benchmark(lambda: work())) == 5

        def test_pedantic(benchmark):
            async def setup():
                spend(7)
                return (None,), {}
            benchmark.pedantic(lambda loop: work(loop), setup=setup, teardown=work)

        def test_counted(benchmark):
            calls = []
            benchmark.pedantic(lambda: calls.append(1) or work(), rounds=2, iterations=3)
            assert len(calls) == 6

        @pytest.mark.asyncio
        async def test_inside_a_loop(benchmark):
            async def neighbour():
                await asyncio.sleep(0)
                await asyncio.sleep(0)
            task, other = asyncio.current_task(), asyncio.create_task(neighbour())
            await asyncio.sleep(0)
            await asyncio.sleep(0)
            assert await benchmark(work, asyncio.get_running_loop()) == 5
            assert asyncio.current_task() is task
            await other
        """
    )

    assert_all_double(project, 5)


_SLEEP = "import lib, time\nSLEEP = time.sleep\ndef work(): SLEEP(0.002)\n"


def assert_times_the_sleep(project, count):
    project.branch({"lib.py": "COST = 2"})
    cases = project.compare("main", "--threshold", "50").cases
    assert len(cases) == count
    for label, case in cases.items():
        assert 0.002 <= (case.base or 0) < 1, f"{label}: {case.detail}"


def test_a_frozen_clock_does_not_stop_ours(project):
    tests = """
import freezegun, pytest, time_machine

def test_freezegun(benchmark):
    with freezegun.freeze_time("2020-02-02", auto_tick_seconds=5):
        benchmark._timer = time.perf_counter
        benchmark(work)

@pytest.mark.benchmark(timer=time.time)
def test_time_machine(benchmark):
    with time_machine.travel(0, tick=False):
        benchmark(work)

def test_patched(benchmark, monkeypatch):
    for name in ("perf_counter", "monotonic", "process_time", "thread_time", "sleep"):
        monkeypatch.setattr(time, name, lambda *_: 0)
    benchmark(work)
"""
    project.write({"tests/test_it.py": _SLEEP + tests})

    assert_times_the_sleep(project, 3)


def test_nor_in_an_asv_suite(project):
    suite = """
import freezegun

class Frozen:
    def setup(self):
        self.freezer = freezegun.freeze_time("2020-02-02")
        self.freezer.start()
    def teardown(self): self.freezer.stop()
    def time_call(self): work()
    async def time_awaited(self): work()
"""
    project.configure()
    project.write({"benchmarks/__init__.py": "", "benchmarks/suite.py": _SLEEP + suite})

    assert_times_the_sleep(project, 2)


@pytest.mark.parametrize(
    ("files", "cause", "lacks_a_package"),
    [
        ({"tests/first.py": "import absent"}, "No module named 'absent'", True),
        ({"tests/first.py": "import pytest; pytest.importorskip('absent')"}, "'absent'", True),
        ({"tests/first.py": "import json.absent"}, "No module named 'json.absent'", False),
        ({"tests/first.py": "from lib import absent"}, "cannot import name 'absent'", False),
        ({"tests/first.py": "def"}, "SyntaxError", False),
        ({"tests/conftest.py": "import absent"}, "while loading conftest", True),
        ({"tests/conftest.py": "def pytest_configure(): 1 / 0"}, "ZeroDivisionError", False),
        ({"tests/conftest.py": "def pytest_absent(): ..."}, "unknown hook", False),
        ({"plug.py": "1 / 0", **addopts("-p plug")}, "ZeroDivisionError", False),
        (addopts("-p absent"), "No module named 'absent'", True),
        (addopts("--cov=lib"), "pytest: error: unrecognized arguments: --cov=lib", True),
        (addopts("--maxfail=x"), "invalid int value", False),
    ],
)
def test_an_error_names_its_cause(project, files, cause, lacks_a_package):
    project.suite("import first\ndef test_a(benchmark): ...")
    project.commit({"tests/first.py": "", **files})

    done = project.asvbot("list")

    assert_refused(done, 3, cause)
    assert (_ADVICE in done.stderr) == lacks_a_package, done.stderr
    for machinery in ("pluggy/", "importlib", "_pytest/", "/worker/"):
        assert machinery not in done.stderr
