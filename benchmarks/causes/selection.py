"""One operator changed among 1,000 cases: what `--affected-only` takes, beside a finished run."""

import random
import statistics
from pathlib import Path

from asvbot.model import Verdict
from causes.library import Library

_OPERATOR = """\
def run(size):
    total = 0
    for n in range({units} * size):
        total += n
    return total
"""
_BENCHMARK = """
from work import op_{n}
def time_op_{n}(size):
    op_{n}.run(size)
time_op_{n}.params = [5, 10, 20, 40, 80]
"""
_OPERATORS, _CASES_EACH = 200, 5


def measure(folder: Path, trials: int) -> str:
    files = {f"work/op_{n}.py": _OPERATOR.format(units=100) for n in range(_OPERATORS)}
    files |= {f"suite/bench_{n}.py": _BENCHMARK.format(n=n) for n in range(_OPERATORS)}
    library, times, found = Library(folder / "wide", {**files, "work/__init__.py": ""}), [], 0
    for operator in random.Random(0).sample(range(_OPERATORS), trials):
        library.check_out(library.base)
        library.commit({f"work/op_{operator}.py": _OPERATOR.format(units=110)})
        report, seconds, _ = library.compare("--affected-only")
        own = [case for case in report.cases if case.module == f"bench_{operator}"]
        found += sum(case.verdict is Verdict.SLOWER for case in own)
        times.append(seconds)
    _, whole, _ = library.compare()
    typical = statistics.median(times)
    return (
        f"{typical / whole:.3f}: {typical:.0f} s against {whole:.0f} s; "
        f"{found} of {trials * _CASES_EACH} slowed cases found"
    )
