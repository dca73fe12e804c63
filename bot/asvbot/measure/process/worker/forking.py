"""Forks of this process: whether they can stand for new ones, and that none is left behind."""

from __future__ import annotations

import contextlib
import ctypes
import fcntl
import os
import random
import signal
import sys
import warnings

from . import holdings, kernel_logs, threads

_PR_SET_CHILD_SUBREAPER = 36
_STATELESS_FILES = ("/dev/null", "/dev/random", "/dev/urandom")
# The allocator notices a fork, and does this thread's work itself from then on.
_NEEDLESS_THREADS = ("jemalloc_bg_thd",)


class Forks:
    def __init__(self) -> None:
        self._living: set[int] = set()
        self._files = holdings.open_files()
        self._log = self._files.get(2)
        self._folder = os.getcwd()
        self._temporary = os.environ["TMPDIR"]
        self._temporary_files = set(os.listdir(self._temporary))

    def start(self) -> int:
        """As `os.fork`. Whatever the new process leaves running comes back to this one."""
        adopt_orphans()
        pid = fork()
        if pid:
            self._living.add(pid)
        return pid

    def reap(self, pid: int, spare_its_children: bool) -> int:
        """The exit status, which is negative for a signal."""
        status = os.waitpid(pid, 0)[1]
        self._living.discard(pid)
        if spare_its_children:
            self._living |= children(younger_than=pid)
        while orphans := children(younger_than=pid) - self._living:
            _end(orphans)
        return -os.WTERMSIG(status) if os.WIFSIGNALED(status) else os.WEXITSTATUS(status)

    def end_all(self) -> None:
        while left := children():
            _end(left)

    def why_not(self) -> str:
        """What the imports so far have done that forks would share or lose."""
        if sys.platform != "linux":
            return "forks are safe only on Linux"
        for descriptor, path in holdings.open_files().items():
            # pytest keeps a second descriptor for the log.
            is_new = descriptor not in self._files and path not in (*_STATELESS_FILES, self._log)
            if is_new and fcntl.fcntl(descriptor, fcntl.F_GETFL) & os.O_ACCMODE != os.O_WRONLY:
                return f"it holds {path} open"
        if holdings.has_children() or holdings.has_shared_memory():
            return "it has started a process or shares memory"
        if os.getcwd() != self._folder or os.listdir(self._folder):
            return "it uses the working directory"
        if set(os.listdir(self._temporary)) - self._temporary_files:
            return "it has made temporary files"
        if "mxnet" in sys.modules and os.environ.get("OMP_NUM_THREADS") != "1":
            return "MXNet turns OpenMP off in a fork"
        return "it has started threads" if _loses_threads() else ""


def adopt_orphans() -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1)


def fork() -> int:
    kernel_logs.flush()
    # Python seeds `random` again in a fork, which would undo a suite's own seed.
    state = random.getstate()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Of threads, which `why_not` has looked into.
        pid = os.fork()
    random.setstate(state)
    return pid


def _loses_threads() -> bool:
    """OpenBLAS and MXNet stop theirs for a fork, and start them again on both sides of it."""

    def count() -> int:
        return min(255, sum(name not in _NEEDLESS_THREADS for name in threads.names()))

    if count() == 1:
        return False
    pid = fork()
    if not pid:
        os._exit(count())
    in_fork = os.WEXITSTATUS(os.waitpid(pid, 0)[1])
    return in_fork < count()


def children(younger_than: int = 0) -> set[int]:
    if sys.platform != "linux" or not holdings.has_children():
        return set()
    found = set()
    for pid in (int(name) for name in os.listdir("/proc") if name.isdigit()):
        if pid > younger_than:
            with contextlib.suppress(OSError, IndexError), open(f"/proc/{pid}/stat", "rb") as stat:
                if int(stat.read().rpartition(b")")[2].split()[1]) == os.getpid():
                    found.add(pid)
    return found


def _end(pids: set[int]) -> None:
    for pid in pids:
        os.kill(pid, signal.SIGKILL)
    for pid in pids:
        os.waitpid(pid, 0)
