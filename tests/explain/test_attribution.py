"""Which function is named, from scripted samples."""

import numpy as np
import pytest

from asvbot.explain.attribution import Function, Role, Sampled, attribute, reconcile
from asvbot.explain.flames import flames
from asvbot.explain.sources import definitions, short_name


def function(name):
    if name == "threads":
        return Function(name, "", Role.UNNAMED)
    return Function(name) if name.startswith("lib") else Function(name, "a.py", Role.PROJECT)


def sampled(base, head, seed=0, samples=400):
    """Each maps a stack, as words, to its time."""
    rng = np.random.default_rng(seed)

    def process(times):
        own = np.array([*times.values()]) * rng.normal(1, 0.02, len(times))
        seen = rng.multinomial(samples, own / own.sum()) / samples * own.sum()
        stacks = (tuple(map(function, stack.split())) for stack in times)
        return Sampled(dict(zip(stacks, seen, strict=True)), samples)

    return [{"base": process(base), "head": process(head)} for _ in range(8)]


def found(base, head, changed="", seed=0):
    slowdown = sum(head.values()) - sum(base.values())
    return attribute(sampled(base, head, seed), set(map(function, changed.split())), slowdown)


def names(attribution):
    return [(b.function.name, b.callee and b.callee.name) for b in attribution.blamed]


STEADY = {"run a": 0.5, "run b": 0.2, "run c shared": 0.1, "run d lib": 0.2}


@pytest.mark.parametrize(("gain", "least"), [(0.03, 0), (0.1, 95)])
def test_a_bystander_is_hardly_ever_named_and_shares_never_pass_the_whole(gain, least):
    runs = [found(STEADY, STEADY | {"run b": 0.2 + gain}, "a b", seed) for seed in range(100)]
    assert sum(names(each)[:1] == [("b", None)] for each in runs) >= least
    assert sum(any(name != "b" for name, _ in names(each)) for each in runs) <= 3
    assert all(sum(blame.share for blame in each.blamed) <= 1.000001 for each in runs)


@pytest.mark.parametrize(
    ("head", "changed", "expected"),
    [
        ({"run c shared": 0.6}, "c", [("c", "shared")]),
        ({"run c shared": 0.6}, "", [("shared", None)]),
        ({"run d lib": 0.7}, "", [("d", "lib")]),
        ({"run a new": 0.5}, "a new", [("new", None)]),
        ({"run a": 1.1, "run b": 0.6}, "a b", [("a", None), ("b", None)]),
        # A function is renamed, and another one gets slower.
        ({"run a": 0, "run renamed": 0.5, "run b": 0.5}, "run a renamed b", [("b", None)]),
    ],
)
def test_the_changed_function_that_holds_the_time_is_named(head, changed, expected):
    assert names(found(STEADY, STEADY | head, changed)) == expected


def test_work_that_moved_is_said_to_have():
    moved = found(STEADY, STEADY | {"run a": 0.1, "run b": 0.8}, "a b")
    assert names(moved) == [("b", None)] and moved.relieved.name == "a"
    assert moved.blamed[0].share == 1


def test_spread_is_told_from_not_found():
    even = {f"run f{n}": 0.05 for n in range(20)}
    spread = found(even, dict.fromkeys(even, 0.07))
    assert spread.is_spread and not spread.blamed
    unseen = attribute(sampled(even, even), (), slowdown=0.4)
    assert not (unseen.is_spread or unseen.blamed)


@pytest.mark.parametrize("slowdown", [10, 13, 25, 45])
@pytest.mark.parametrize("samples", [3, 400])
def test_a_busy_machine_does_not_hide_the_other_threads(slowdown, samples):
    """Its waits for a core move the verdict's slowdown, and py-spy gets few samples."""
    base, head = {"run a": 0.5, "threads": 0.5}, {"run a": 8.5, "threads": 5.5}
    spied = sampled(base, head, samples=samples)[:4]
    result = reconcile(sampled(base, head), spied, {function("a")}, slowdown)
    shares = {blame.function.name: blame.share for blame in result.blamed}
    assert shares == pytest.approx({"a": 8 / 13, "threads": 5 / 13}, abs=0.03)


def test_a_flame_has_each_callers_own_callees_and_the_rows_times():
    base = {"run a shared one": 0.5, "run b shared two": 0.5}
    frames = flames(sampled(base, base | {"run b shared two": 1.5}), {"base": 3, "head": 6})
    assert " ".join(f.name for f in frames) == "run a shared one b shared two"
    assert (frames[0].base, frames[0].head) == pytest.approx((3, 6))
    assert frames[-1].head == pytest.approx(4.5, rel=0.05)


@pytest.mark.parametrize(
    ("path", "source", "same", "expected"),
    [
        ("a.py", "class K:\n  @d\n  def f(x):\n    'A.'\n    return 1", "'B.'", ("K.f", 2, 5)),
        ("a.cu", "namespace n {\ntemplate<class T>\nT f(T x) {\n/*'A.'*/ }}", "", ("n::f", 3, 4)),
        ("a.pyx", "import x\ncdef inline int f(int x):\n    return 1\n", "", ("f", 2, 3)),
    ],
)
def test_definitions(path, source, same, expected):
    (each,) = definitions(path, source)
    assert (each.name, each.first, each.last) == expected
    assert definitions(path, source.replace("'A.'", same))[0].code == each.code
    assert definitions(path, source.replace("x)", "x=2)"))[0].code != each.code


@pytest.mark.parametrize("name", ["n::A<b<int>>::f<2>", "f.constprop.0", "K.f", "n::f(int, a::b)"])
def test_a_symbol_is_matched_by_its_last_name(name):
    assert short_name(name) == "f"


@pytest.mark.parametrize(
    ("old", "new", "differs"),
    [
        ("f(n):\n    r =", "f(n: int) -> int:\n    r: int =", False),
        ("r = n * SIZE\n    return r", "result = n * SIZE\n    return result", False),
        ("OTHER = 1", "OTHER = 2", False),
        ("SIZE = 1", "SIZE = 2", True),
        ("return r", "return n", True),
    ],
)
def test_only_what_can_cost_time_is_a_change(old, new, differs):
    source = "OTHER = 1\nSIZE = 1\ndef f(n):\n    r = n * SIZE\n    return r"
    (before,), (after,) = (definitions("a.py", text) for text in (source, source.replace(old, new)))
    assert old in source and (before.code != after.code) == differs and after.constants == (2,)
