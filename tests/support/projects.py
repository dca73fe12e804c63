"""Small real repositories, and the real command run on them."""

import json
import multiprocessing
import os
import subprocess
import sys
import tempfile
import textwrap
from pathlib import Path

from asvbot import cli
from asvbot.git import Repository
from asvbot.report.store import read_report

ROOT = Path(__file__).parents[2]
IDENTITY = {
    f"GIT_{role}_{field}": value
    for role in ("AUTHOR", "COMMITTER")
    for field, value in {"NAME": "test", "EMAIL": "test@example.invalid"}.items()
}
# A clock that only the benchmarks move, which makes every timing exact.
CLOCK = """
class Clock:
    now = 0.0
    def __call__(self):
        return self.now
timer = Clock()
def spend(seconds):
    timer.now += seconds
"""


def activated(extra=None):
    """With this Python's scripts on PATH, as if activated."""
    path = os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()])
    return {**os.environ, "PATH": path, **(extra or {})}


def run(*arguments, cwd, env=None):
    """Runs a module of this Python."""
    command = [sys.executable, "-m", *map(str, arguments)]
    options = {"capture_output": True, "text": True, "timeout": 600}
    return subprocess.run(command, cwd=cwd, env=activated(env), **options)


def _main(arguments, cwd, env, outputs):
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    for descriptor in (1, 2):
        os.dup2(os.open(f"{outputs}/{descriptor}", os.O_WRONLY | os.O_CREAT), descriptor)
    sys.argv[1:] = arguments
    cli.main()


def run_asvbot(arguments, cwd, env):
    """The real command, in a fork of a process that is ready for it."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["tests.support.warmed"])
    with tempfile.TemporaryDirectory() as outputs:
        given = (arguments, cwd, activated(env), outputs)
        process = context.Process(target=_main, args=given)
        process.start()
        process.join(600)
        process.kill()
        texts = (Path(outputs, name).read_text() for name in "12")
        return subprocess.CompletedProcess(arguments, process.exitcode, *texts)


def run_asv(*arguments, cwd):
    """asv itself, which would write its machine file into the real home folder."""
    entry = "from asv import machine, main; "
    entry += "machine.MachineCollection.get_machine_file_path = lambda: 'machine.json'; main.main()"
    (cwd / "own_asv.py").write_text(entry)
    assert run("own_asv", "machine", "--yes", cwd=cwd).returncode == 0
    return run("own_asv", *arguments, cwd=cwd)


class Project:
    """`lib` is the measured package. It runs in this Python, unless a test configures otherwise."""

    def __init__(self, path):
        self.path = path
        self.path.mkdir()
        self.git = Repository(path)
        self.git.run("init", "--quiet", "--initial-branch=main")
        self.report_file = path.with_name("report.json")
        self.configure()
        self.write({"benchmarks/__init__.py": "", "lib.py": "COST = 1"})
        self.suite("def track_cost(): return lib.COST")

    def configure(self, name="asv.conf.json", **keys):
        config = {"version": 1, "project": "lib", "repo": ".", "environment_type": "existing"}
        self.write({name: json.dumps(config | keys)})

    def write(self, files):
        for name, text in files.items():
            path = self.path / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.unlink() if text is None else path.write_text(textwrap.dedent(text), "utf-8")

    def suite(self, source, module="suite", clock=False):
        self.write(
            {f"benchmarks/{module}.py": f"import lib\n{CLOCK * clock}{textwrap.dedent(source)}"}
        )

    def commit(self, files=None):
        self.write(files or {})
        self.git.run("add", "--all")
        self.git.run(
            "commit", "--quiet", "--allow-empty", "--no-gpg-sign", "-m", "A change", env=IDENTITY
        )
        return self.git.commit("HEAD")

    def branch(self, files=None):
        """Commits what there is to main, and `files` to a new branch `feature`."""
        self.commit()
        self.git.run("checkout", "--quiet", "-b", "feature")
        return self.commit(files)

    def asvbot(self, *arguments, env=None):
        return run_asvbot(list(map(str, arguments)), self.path, env)

    def compare(self, *arguments, **options):
        """The finished process, with `cases` by their label within the module `suite`."""
        self.report_file.unlink(missing_ok=True)
        done = self.asvbot("compare", *arguments, "--json", self.report_file, **options)
        assert self.report_file.exists(), done.stderr
        done.report = read_report(self.report_file)
        done.cases = {case.label.removeprefix("suite."): case for case in done.report.cases}
        done.verdicts = {label: case.verdict.value for label, case in done.cases.items()}
        done.values = {label: (case.base, case.head) for label, case in done.cases.items()}
        return done

    def values(self, *arguments, **options):
        """Base's and head's, by case. They show which code ran."""
        return self.compare(*arguments, **options).values


def assert_refused(done, status, *words):
    assert done.returncode == status, done.stderr
    assert done.stderr.count("asvbot: ") == 1, done.stderr
    assert "asvbot/cli" not in done.stderr, "a traceback of our own"
    for word in words:
        assert word in done.stderr
