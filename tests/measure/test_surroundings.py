"""A suite finds around it what it would under asv, and leaves the user's files alone."""

import socket

import pytest

pytestmark = pytest.mark.slow


def _free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def test_untracked_files_are_there_and_each_side_writes_to_its_own(project, tmp_path):
    project.suite(
        """
        import os, pathlib
        HERE = pathlib.Path(__file__).parent
        def read(path): return int(pathlib.Path(path).read_text())
        def track_inside(): return read(HERE / "data/inside")
        def track_beside(): return read(HERE.parent / "data/beside")
        def track_large(): return len(os.listdir(HERE.parent / "many"))
        def track_by_variable(): return read(os.environ["ASV_CONF_DIR"] + "/data/beside")
        def track_outside(): return read(HERE / "../../outside")
        def track_on_path():
            import on_path
            return on_path.VALUE
        class Written:
            def setup_cache(self):
                for file in (HERE / "data/stale", HERE.parent / "data/stale"):
                    file.write_text(str(lib.COST))
            def track_both(self):
                return read(HERE / "data/stale") * read(HERE.parent / "data/stale")
        """
    )
    project.write({".gitignore": "data\nmany"})
    project.branch({"lib.py": "COST = 2"})
    files = {"benchmarks/data/inside": "3", "data/beside": "4"}
    files |= {"benchmarks/data/stale": "9", "data/stale": "9"}
    project.write(files | {f"many/{n}": "" for n in range(1100)})
    (tmp_path / "on_path.py").write_text("VALUE = 5")
    (tmp_path / "outside").write_text("6")
    before = {file: file.stat().st_mtime_ns for file in project.path.glob("[!.]*/**/*")}
    # asv itself sets the second, except in an existing environment.
    done = project.compare(env={"ASV_PYTHONPATH": str(tmp_path), "ASV_CONF_DIR": str(project.path)})
    assert done.values == {
        "track_inside": (3, 3),
        "track_beside": (4, 4),
        "track_large": (1100, 1100),
        "track_by_variable": (4, 4),
        "track_on_path": (5, 5),
        "track_outside": (6, 6),
        "Written.track_both": (1, 4),
    }
    assert {file: file.stat().st_mtime_ns for file in project.path.glob("[!.]*/**/*")} == before


def test_sides_that_would_meet_in_a_file_or_a_server_run_apart(project, tmp_path):
    project.suite(
        f"""
        import pathlib, socket, subprocess, sys
        FIXED = pathlib.Path("{tmp_path}/model")
        INSTALLED = pathlib.Path(lib.__file__).with_name("table")
        class Fixed:
            def setup_cache(self): FIXED.write_text(str(lib.COST))
            def time_it(self): spend(int(FIXED.read_text()))
        class Installed:
            def setup_cache(self): INSTALLED.write_text(str(lib.COST))
            def track_it(self): return int(INSTALLED.read_text())
        SERVER = '''if 1:
            import socket, sys
            server = socket.create_server(("127.0.0.1", int(sys.argv[1])))
            print(flush=True)
            while True: server.accept()[0].send(sys.argv[2].encode())
        '''
        class Served:
            def setup_cache(self):
                command = [sys.executable, "-Sc", SERVER, "{_free_port()}", str(lib.COST)]
                assert subprocess.Popen(command, stdout=subprocess.PIPE).stdout.readline()
                return command[3]
            def track_it(self, port):
                return int(socket.create_connection(("127.0.0.1", port)).recv(1))
        """,
        clock=True,
    )
    project.write({"table": "0"})
    project.branch({"lib.py": "COST = 2"})
    cases = project.compare().report.cases
    assert [(case.verdict, case.base, case.head) for case in cases] == [("slower", 1, 2)] * 3


def test_sides_whose_imports_write_one_file_run_apart(project, tmp_path):
    project.suite(
        f"""
        import pathlib
        FILE = pathlib.Path("{tmp_path}/model")
        FILE.write_text(str(lib.COST))
        def track_it(): return int(FILE.read_text())
        """
    )
    project.branch({"lib.py": "COST = 2"})
    (case,) = project.compare().report.cases
    assert {(*pair.base, *pair.head) for pair in case.pairs} == {(1, 2)}


def test_a_variable_that_the_suite_reads_and_does_not_get_is_named(project):
    project.suite("import os\ndef track_it(): return len(os.environ.get('BENCH_N', '_'))")
    project.branch()
    said = project.compare(env={"BENCH_N": "7", "UNRELATED": "1", "_": "sh"}).stderr
    assert said.count("pass_env") == 1 and "BENCH_N" in said


def test_children_import_the_suite_and_their_own_sides_project(project):
    project.suite(
        """
        import multiprocessing
        def job(): return lib.COST, __file__
        def track_child(method):
            with multiprocessing.get_context(method).Pool(1) as pool:
                cost, file = pool.apply(job)
            assert file == __file__
            return cost
        track_child.params = ["fork", "spawn"]
        """
    )
    project.branch({"lib.py": "COST = 2"})
    assert list(project.values().values()) == [(1, 2)] * 2


def test_parameters_are_matched_whatever_their_order_or_text(project):
    project.write({"lib.py": "COST = 1\nSIZES = [1, 2, 3]"})
    project.suite(
        """
        import argparse, functools, os, pathlib, random
        HERE = pathlib.Path(__file__).parent
        class Thing:
            def __init__(self, size): self.size = size
            def __repr__(self): return f"Thing{lib.COST}({self.size})"
        class Named(argparse.Namespace):
            def __init__(self, name, options): super().__init__(name=name, options=options)
            def size(self): return len(self.name)
        def case(params, value):
            def track(each): return value(each)
            track.params = params
            return track
        for name, (params, value) in {
            "reordered": (lib.SIZES, int),
            "from_a_set": (list({"a", "bb", "ccc"}), len),
            "sets": ([{"a", "b", "c"}, frozenset("abcd")], len),
            "addresses": ([functools.partial(lambda n: n, n) for n in (1, 2)], lambda f: f()),
            "new_repr": ([Thing(1), Thing(2)], lambda thing: thing.size),
            "paths": ([HERE / "a", HERE / "bb"], lambda path: len(path.name)),
            "inside": ([Named(n, {"x", "y", "z"}) for n in {"a", "bb", "ccc"}], Named.size),
            "joined": ([f"{n} {' '.join({*'xyz'})}" for n in {"a", "bb", "ccc"}], len),
            "random": ([n + random.random() for n in (1, 2)], int),
        }.items():
            globals()[f"track_{name}"] = case(params, value)
            globals()[f"track_{name}"].benchmark_name = f"suite.track_{name}"
        """
    )
    project.branch({"lib.py": "COST = 2\nSIZES = [3, 1, 2]"})
    cases = project.compare().report.cases
    assert len(cases) == 22
    for case in cases:
        assert len({value for pair in case.pairs for value in (*pair.base, *pair.head)}) == 1, case


def test_coroutines_are_awaited_and_printing_harms_no_kind(project):
    project.suite(
        """
        import asyncio
        class Awaited:
            async def setup(self):
                self.loop = asyncio.get_running_loop()
            async def time_it(self):
                assert asyncio.get_running_loop() is self.loop
                await asyncio.sleep(0)
                spend(lib.COST)
            async def track_it(self):
                print("1234")
                return lib.COST
            def time_wrapped(self): return self.time_it()
        """,
        clock=True,
    )
    project.branch({"lib.py": "COST = 2"})
    assert list(project.values().values()) == [(1, 2)] * 3
