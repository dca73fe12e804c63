"""What a test means to pytest, it means to asvbot."""

import socket

import pytest

pytestmark = pytest.mark.slow


def by_function(done):
    return {label.partition(".")[2]: case for label, case in done.cases.items()}


def test_times_the_call_alone_in_each_form(project):
    project.write(
        {
            "tests/conftest.py": """
                import pytest, lib
                from clock import spend

                @pytest.fixture(scope="session")
                def data():
                    spend(lib.COST)
                    yield open("tests/data.txt").close() or [3, 1, 2]
                    spend(lib.COST)
                """,
            "tests/data.txt": "",
            "tests/test_plain.py": "import absent_dependency",
        }
    )
    project.suite(
        """
        def test_call(benchmark, data):
            spend(lib.COST)
            assert benchmark(lambda d, reverse: spend(1) or sorted(d), data, reverse=0) == [1, 2, 3]
            benchmark.extra_info.update(items=len(data), rate=1 / benchmark.stats["mean"], a=[1])

        def test_setup(benchmark):
            def setup():
                spend(lib.COST)
                return ([7],), {}
            assert benchmark.pedantic(lambda new: spend(1) or new.pop(), setup=setup) == 7

        class TestForms:
            def test_decorator(self, codspeed_benchmark):
                @codspeed_benchmark
                def result():
                    return spend(lib.COST) or 5
                assert result == 5

        @pytest.fixture
        def costs(tmp_path):
            spend(5)
            return [lib.COST]

        def test_marker_alone(data, costs):
            spend(costs.pop() if costs else 1)

        class TestUnit(__import__("unittest").TestCase):
            def setUp(self):
                self.costs = [lib.COST]

            def test_marker(self):
                spend(self.costs.pop() if self.costs else 1)

        @pytest.mark.parametrize("size", [10])
        @pytest.mark.parametrize("backend,depth", [("fast", 1), ("slow", 1), ("slow", 2)])
        def test_columns(benchmark, backend, depth, size):
            benchmark.group = "sorting"
            benchmark(spend, lib.COST if backend == "fast" else 1)
        """
    )
    project.branch({"lib.py": "COST = 2"})
    comment = project.path.with_name("comment.md")

    done = project.compare("main", "--every-case", "--markdown", comment)

    cases = by_function(done)
    assert {label: (case.base, case.head) for label, case in cases.items()} == {
        "test_call": (1, 1),
        "test_setup": (1, 1),
        "TestForms.test_decorator": pytest.approx((1, 2)),
        "TestUnit.test_marker": pytest.approx((1, 2)),
        "test_marker_alone": pytest.approx((1, 2)),
        "test_columns(fast, 1, 10)": pytest.approx((1, 2)),
        "test_columns(slow, 1, 10)": (1, 1),
        "test_columns(slow, 2, 10)": (1, 1),
    }
    assert all(len(case.pairs[0].head) > 1 for case in cases.values())
    assert cases["test_call"].extra_info == {"items": 3, "rate": 1, "a": "[1]"}
    assert cases["test_columns(fast, 1, 10)"].params == {
        "backend": "fast",
        "depth": "1",
        "size": "10",
    }
    assert "| `sorting` | `fast` | `slow` |" in comment.read_text()


def test_pytest_decides_each_outcome(project):
    project.suite(
        """
        @pytest.fixture
        def checked():
            yield
            assert lib.COST == 1, "in teardown"

        def test_assertion(benchmark):
            assert benchmark(lambda: spend(1) or lib.COST) == 1

        def test_teardown(benchmark, checked):
            benchmark(spend, 1)

        def test_call_raises(benchmark):
            divisors = iter([1])  # Not the first call.
            benchmark(lambda: spend(1 / next(divisors, 2 - lib.COST)))

        @pytest.mark.skipif(lib.COST == 2, reason="no fast path")
        def test_skipped_on_head(benchmark):
            benchmark(spend, 1)

        @pytest.mark.xfail(reason="known")
        def test_xfail(benchmark):
            assert benchmark(spend, 1)

        def test_expects_an_error(benchmark):
            with pytest.raises(KeyError):
                benchmark({}.pop, 1)
        """
    )
    project.suite(
        "pytest.importorskip('fast')\ndef test_a(benchmark): benchmark(spend, 1)", "test_b"
    )
    project.write({"fast.py": ""})
    project.branch({"lib.py": "COST = 2", "fast.py": None})

    cases = by_function(project.compare("main"))

    assert {label: (c.verdict, c.detail.splitlines()[-1][-28:]) for label, c in cases.items()} == {
        "test_assertion": ("broken", "assert 2 == 1"),
        "test_teardown": ("broken", "AssertionError: in teardown"),
        "test_call_raises": ("broken", "isionError: division by zero"),
        "test_skipped_on_head": ("broken", " head skips it: no fast path"),
        "test_a": ("broken", "ast': No module named 'fast'"),
        "test_xfail": ("skipped", "d as expected to fail. known"),
        "test_expects_an_error": ("skipped", ", and the test expects that."),
    }
    assert "worker" not in cases["test_call_raises"].detail


def test_a_test_gets_the_count_and_the_solitude_that_it_needs(project, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    project.suite(
        f"""
        import pathlib, socket

        def test_once(benchmark):
            costs = [lib.COST]
            benchmark.pedantic(lambda: spend(costs.pop() if costs else 1))

        def test_counted(benchmark):
            calls = []
            benchmark.pedantic(lambda: calls.append(spend(lib.COST)), rounds=3, warmup_rounds=1)
            assert len(calls) == 4

        def test_port(benchmark):
            with socket.create_server(("127.0.0.1", {port})):
                benchmark(spend, lib.COST)

        def test_file(benchmark):
            file = pathlib.Path({str(tmp_path / "both")!r})
            file.write_text(str(lib.COST))
            benchmark(lambda: spend(int(file.read_text())))
        """
    )
    project.branch({"lib.py": "COST = 2"})

    cases = by_function(project.compare("main"))

    assert {label: (c.verdict, c.ratio, c.findings) for label, c in cases.items()} == {
        f"test_{name}": ("slower", pytest.approx(2), ())
        for name in ("once", "counted", "port", "file")
    }


def test_a_test_that_the_change_does_not_reach_is_unaffected(project):
    project.write({"lib.py": "def used(): return 1\ndef edited(): return 1"})
    project.suite(
        """
        @pytest.fixture
        def size():
            return lib.edited()

        def test_used(benchmark): benchmark(spend, lib.used())
        def test_by_fixture(benchmark, size): benchmark(spend, size)
        """
    )
    project.branch({"lib.py": "def used(): return 1\ndef edited(): return 1.0"})
    verdicts = {name: case.verdict for name, case in by_function(project.compare("main")).items()}
    assert verdicts == {"test_used": "unaffected", "test_by_fixture": "unchanged"}
