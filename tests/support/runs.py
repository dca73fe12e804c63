"""A report of each kind that a reader meets, a table of backends and a history."""

import random
from datetime import date, timedelta

from asvbot.model import Cause, Culprit, Environment, Finding, Frame, Machine, Pair
from asvbot.report.backends.survey import Measured, Survey
from asvbot.report.backends.tables import matrix_of
from asvbot.report.history import Commit, History, Series
from asvbot.stats.changes import changes_in, latest_jump
from tests.support.reports import case, report

HOSTILE = "</script><img src=x onerror=\"document.title='taken'\"><a href='x'>x</a>"
MACHINE = Machine(name="bench", cpu="A CPU", cores="2", os="Linux")
FACTS = {"command": f"asvbot compare {'a' * 12} {'b' * 12} --budget=60", "machines": [MACHINE]}


def timed(name, verdict="unchanged", ratio=1.0, backend="'mkldnn'", **fields):
    rng = random.Random(name)

    def samples(middle):
        return [middle * rng.gauss(1, 0.02) for _ in range(8)]

    pairs = [Pair(round=n, base=samples(1e-3), head=samples(1e-3 * ratio)) for n in range(6)]
    params = {"backend": backend, "shape": "(8, 32, 56, 56)"}
    usual = {"params": params, "pairs": pairs, "kernels": {"head": {"oneDNN pooling jit": 1}}}
    return case(f"nn.{name}.time_forward", verdict, ratio, **usual | fields)


def _slower(**fields):
    flames = [
        Frame(name="time_forward", base=1e-3, head=1.5e-3),
        Frame(name="normalize", path="lib/norm.py", base=6e-4, head=1.1e-3, depth=1),
        Frame(name="variance_of_every_channel", base=1e-4, head=6e-4, depth=2),
        Frame(name=HOSTILE, base=2e-5, head=2e-5, depth=2),
        Frame(name="scale", base=4e-4, head=4e-4, depth=1),
    ]
    spot = flames[2].model_copy(update={"share": 1.0, "path": "lib/norm.py", "lines": (40, 44)})
    culprit = Culprit(good="c" * 40, bad="d" * 40, subject="Take the variance in two passes")
    cause = Cause(culprit=culprit, hotspots=[spot], flames=flames)
    return timed("BatchNorm", "slower", 1.5, cause=cause, history=[1e-3, 9e-4, 1e-3], **fields)


def all_clear():
    cases = timed("Pooling", "faster", 0.5), timed("Dense", ratio=1.012), timed("Softmax")
    return report(*cases, **FACTS)


def broken():
    error = f"Traceback (most recent call last):\n  {HOSTILE}\nValueError: bad axis"
    return report(
        *all_clear().cases,
        _slower(),
        timed("BatchNorm", backend="'fallback'"),
        timed("Convolution", findings=[Finding(kind="backend-lost", detail="oneDNN convolution")]),
        case("io.time_load", "broken", None, detail=error),
        environments=[Environment(name="py", package_changes={"numpy": ("2.1", "2.2")})],
        **FACTS,
    )


def accepted():
    return report(*all_clear().cases, _slower(accepted=True), **FACTS)


def cut_short():
    short = {"detail": "The budget ran out.", "unchecked": ["fallback"]}
    return report(
        timed("Dense"),
        timed("Dropout", "inconclusive", 0.97, interval=(0.9, 1.05), **short),
        timed("Softmax", "inconclusive", 1.04, interval=(0.98, 1.1), **short),
        timed("Pooling", "inconclusive", 1.295, interval=(1.168, 1.435), **short),
        case("io.time_load", "inconclusive", None, **short | {"unchecked": ["kernels"]}),
        **FACTS,
    )


def thousand():
    cases = (
        timed(f"Op{n // 2}", ratio=1 + n / 1e5, backend=("'mkldnn'", "'numpy'")[n % 2])
        for n in range(999)
    )
    return report(*cases, _slower(), **FACTS)


RUNS = {each.__name__: each for each in (all_clear, broken, accepted, cut_short, thousand)}


def backends():
    cases = [
        timed("Convolution", "faster", 0.25),
        timed("Convolution", "slower", 9, backend="'numpy'"),
        timed("Pooling", "slower", 2),
        timed("Softmax", "inconclusive", 0.9, interval=(0.7, 1.2)),
        timed("Dense", "faster", 0.5, backend=HOSTILE),
    ]
    measured = [Measured(each, "fallback", each.backend == "mkldnn") for each in cases]
    plain = ("Convolution", "Pooling", "Softmax", "Dense", "Alone")
    measured += [Measured(timed(name, backend="'fallback'")) for name in plain]
    for rows, ratio in ((1024, 0.5), (64, 0.8), (256, 0.6)):
        for backend, baseline in (("'fallback'", ""), ("'tuned'", "fallback")):
            case = timed("Sweep", "faster", ratio)
            params = {"backend": backend, "shape": f"({rows}, 8)"}
            measured.append(Measured(case.model_copy(update={"params": params}), baseline))
    return matrix_of(Survey("a" * 40, False, MACHINE, ["torch 2.13.0"], measured))


def history():
    rng, first = random.Random(0), date(2026, 1, 1)
    commits = [
        Commit(f"{at:02}" * 20, str(first + timedelta(3 * at)), f"Change {at}", at)
        for at in range(60)
    ]
    commits[45] = Commit("45" * 20, commits[45].day, HOSTILE, 45)
    shapes = {
        "time_flat": lambda at: 1,
        "time_drifting": lambda at: 1 + at / 400,
        "time_stepping": lambda at: (1, 0.97, 0.89, 0.945)[at // 15],
        "time_tenfold": lambda at: 10 if at < 20 else 1,
    }
    series = []
    for name, shape in shapes.items():
        values = [1e-3 * shape(at) * rng.gauss(1, 0.003) for at in range(60)]
        found = changes_in(values, 0.02, False)
        series.append(Series(name, name, "bench", "py3.12", "seconds", commits, values, found))
    return History("main", series)


def eventful_history():
    """Two commits lie between one result and the next."""
    hashes = [f"{at:03}".ljust(40, "a") for at in range(180)]
    commits = [Commit(hashes[at], "2026-01-01", f"Change {at}", at) for at in range(0, 180, 3)]
    shapes = {
        "time_falling": [2.2] * 20 + [1.77, 1.33] + [1.24] * 38,
        "time_undone": [1] * 15 + [1.32] * 15 + [1] * 15 + [1.06] * 15,
        "time_half_undone": [1] * 20 + [1.3] * 20 + [1.1] * 20,
        "time_just_back": [1] * 45 + [1.2] * 14 + [0.9],
        "time_short": [1, 1.77],
    }
    series = []
    for name, values in shapes.items():
        found = changes_in(values, 0.02, False), latest_jump(values, 0.02)
        along = commits[: len(values)]
        series.append(Series(name, name, "bench", "py3.12", "seconds", along, values, *found))
    return History("main", series, hashes)
