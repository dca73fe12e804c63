"""A suite finds around it what it would under asv, and leaves the user's files alone."""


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
    before = {file: file.stat().st_mtime_ns for file in project.path.glob("[!.]*/**/*")}
    # asv itself sets the second, except in an existing environment.
    done = project.compare(env={"ASV_PYTHONPATH": str(tmp_path), "ASV_CONF_DIR": str(project.path)})
    assert {label: (case.base, case.head) for label, case in done.cases.items()} == {
        "track_inside": (3, 3),
        "track_beside": (4, 4),
        "track_large": (1100, 1100),
        "track_by_variable": (4, 4),
        "track_on_path": (5, 5),
        "Written.track_both": (1, 4),
    }
    assert {file: file.stat().st_mtime_ns for file in project.path.glob("[!.]*/**/*")} == before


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
    assert [(case.base, case.head) for case in project.compare().report.cases] == [(1, 2)] * 2


def test_parameters_are_matched_whatever_their_order_or_text(project):
    project.write({"lib.py": "COST = 1\nSIZES = [1, 2, 3]"})
    project.suite(
        """
        import functools, os, pathlib, random
        HERE = pathlib.Path(__file__).parent
        class Thing:
            def __init__(self, size): self.size = size
            def __repr__(self): return f"Thing{lib.COST}({self.size})"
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
            "random": ([n + random.random() for n in (1, 2)], int),
        }.items():
            globals()[f"track_{name}"] = case(params, value)
            globals()[f"track_{name}"].benchmark_name = f"suite.track_{name}"
        """
    )
    project.branch({"lib.py": "COST = 2\nSIZES = [3, 1, 2]"})
    cases = project.compare().report.cases
    assert len(cases) == 16
    assert [case.label for case in cases if case.verdict != "unchanged"] == []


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
    assert [(case.base, case.head) for case in project.compare().report.cases] == [(1, 2)] * 3
