"""The command line that a suite's authors run it with, wherever a conftest may look for it."""

from __future__ import annotations

import os
import re
import sys
from typing import Any

from ..requests import UseTests

_OUTPUT = ("--capture=no", "--color=no", "--tb=short", "-o", "faulthandler_timeout=0")
# The two plugins' flags that turn benchmarks on, and those that a project defines for it.
_SWITCH = re.compile(
    r"--codspeed|--((run|with|enable|include)[-_]?)?bench(marks?)?([-_](only|enable))?"
)
# Whatever `addopts` or a conftest say: benchmarks run, here, and on the same data on both sides.
_OPTIONS = {
    "benchmark_skip": False,
    "benchmark_disable": False,
    "collectonly": False,
    "dist": "no",
    "numprocesses": 0,
    "tx": [],
    "forked": False,
    "reruns": 0,
    "showlocals": False,
    "usepdb": False,
    "lf": False,
    "stepwise": False,
    "maxfail": 0,
}
_LEAVES_THEM_OUT = re.compile(r"\bnot ((?:codspeed_)?benchmark)\b")


def begin(tests: UseTests) -> list[str]:
    """Gives pytest's arguments."""
    program = os.path.join(os.path.dirname(sys.executable), "pytest")
    sys.argv = [program, *tests.paths, *tests.arguments, *_OUTPUT]
    os.environ["PWD"] = tests.folder
    return sys.argv[1:]


def add_switches(config: Any, args: list[str], given: list[str]) -> None:
    """Those that pytest knows by now. `given` are the user's arguments."""
    parser = getattr(config._parser, "optparser", None) or config._parser._getparser()
    parser.prog = "pytest"
    is_pytest_benchmarks = any(word.startswith("--benchmark-") for word in given)
    flags = [
        flag
        for flag, action in parser._option_string_actions.items()
        if _SWITCH.fullmatch(flag) and action.const is True and flag not in sys.argv
        if not (flag == "--codspeed" and is_pytest_benchmarks)
    ]
    args += flags
    sys.argv += flags
    config._parser.parse_known_args(flags, namespace=config.known_args_namespace)
    seen = config.invocation_params
    config.invocation_params = type(seen)(args=(*seen.args, *flags), plugins=None, dir=seen.dir)


def overrule(config: Any) -> None:
    options = vars(config.option)
    options.update({name: value for name, value in _OPTIONS.items() if name in options})
    options["markexpr"] = _LEAVES_THEM_OUT.sub(r"(\1 or not \1)", options["markexpr"])
    if options.get("randomly_seed") == "default":
        options["randomly_seed"] = 0
