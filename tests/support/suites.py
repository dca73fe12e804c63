"""Seeded asv suites, whose every function notes its calls."""

import random
import textwrap

PRELUDE = """\
import json, os
import lib
from asv_runner.benchmarks.mark import SkipNotImplemented, skip_for_params

def note(name, arguments):
    with open(os.path.join(os.environ["ASV_CALLS"], str(os.getpid())), "a") as file:
        print(json.dumps([f"{__name__}.{name}", repr(arguments)]), file=file)
"""
PARAMS = [None, None, [1, 2], ["a"], ([1, 2], ["x"]), [None, 0.5], [[(1, 2)], [True, True]]]
ATTRIBUTES = {
    "number": [1, 3],
    "repeat": [1, 2, (1, 2, 5.0)],
    "warmup_time": [0, 0.001],
    "sample_time": [0.0001],
    "timeout": [30],
    "min_run_count": [1],
    "version": ["7"],
}
KINDS = {
    "time": "pass",
    "track": "return len(repr(arguments)) + {number}",
    "mem": "return [0] * {number}",
    "peakmem": "pass",
}
SKIPS_FIRST = "if 1 in arguments[-2:] or 'a' in arguments[-1:]: raise "


class Generator:
    def __init__(self, seed):
        self.rng, self.count = random.Random(seed), 0

    def module(self):
        lines = [PRELUDE, *self._level("", hooks=0.3)]
        lines += [line for _ in range(2) for line in self._benchmark("")]
        parents = [""]
        for _ in range(2):
            name = self._name(self.rng.choice(["Suite", "Suite", "_Hidden"]))
            body = [*self._level(name, hooks=0.5), *self._benchmark(name)]
            lines += [f"class {name}({self.rng.choice(parents)}):"]
            lines += [textwrap.indent(line, "    ") for line in body]
            parents.append(name)
        return "\n".join(lines)

    def _name(self, prefix):
        self.count += 1
        return f"{prefix}{self.count}"

    def _attributes(self, prefix):
        rng = self.rng
        chosen = {name: rng.choice(each) for name, each in ATTRIBUTES.items() if rng.random() < 0.2}
        chosen |= {"params": params} if (params := rng.choice(PARAMS)) else {}
        return [f"{prefix}{name} = {value!r}" for name, value in chosen.items()]

    def _function(self, name, owner, body, is_method=True):
        own = "self, " if owner and is_method else ""
        # The class that it was called through, which inheritance makes another than its own.
        place = f"type(self).__name__ + '.{owner}.{name}'" if own else repr(name)
        return f"def {name}({own}*arguments):\n    note({place}, arguments)\n    {body}"

    def _hook_body(self):
        skip, fail = SKIPS_FIRST + "NotImplementedError", "if 2 in arguments: raise KeyError"
        return self.rng.choices(["pass", skip, fail], [6, 1, 1])[0]

    def _level(self, owner, hooks):
        rng, lines = self.rng, self._attributes("")
        for name in ("setup", "teardown"):
            if rng.random() < hooks:
                body = self._hook_body() if name == "setup" else "pass"
                lines.append(self._function(name, owner, body))
        if rng.random() < 0.3:
            body = rng.choices(["return 'cached'", "return None", "raise KeyError"], [4, 2, 1])[0]
            lines.append(self._function("setup_cache", owner, body))
        return lines

    def _benchmark(self, owner):
        rng = self.rng
        kind = rng.choices(list(KINDS), [3, 3, 1, 1])[0]
        name, body = self._name(f"{kind}_"), KINDS[kind].format(number=rng.randrange(1000))
        trouble = ["", SKIPS_FIRST + "SkipNotImplemented()", SKIPS_FIRST + "NotImplementedError"]
        body = f"{rng.choices(trouble, [6, 1, 1])[0]}\n    {body}"
        lines = ["@skip_for_params([(2,), (1, 'x')])"] * (rng.random() < 0.15)
        lines += [self._function(name, owner, body), *self._attributes(f"{name}.")]
        if rng.random() < 0.2:
            hook = self._name("prepare")
            lines += [self._function(hook, owner, self._hook_body(), is_method=False)]
            lines += [f"{name}.setup = {hook}"]
        return lines
