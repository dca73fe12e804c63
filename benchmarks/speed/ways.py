"""Edits, each with a case that it does or does not reach.

Every one has a package of its own, which the texts call `pkg`. `«old=>new»` marks the edit.
"""

import re
import textwrap
from dataclasses import dataclass, field

from asvbot.model import SideName

_EDIT = re.compile(r"«(.*?)=>(.*?)»", re.DOTALL)
_CLOCK = "NOW = [0]\ndef timer(): return NOW[0]\n"
_WORK = "def work(): return 1\n"


@dataclass
class Way:
    init: str
    others: dict[str, str] = field(default_factory=dict)
    call: str = "pkg.work()"
    setup: str = "pass"
    suite: str = ""

    def files(self, name: str, side: SideName) -> dict[str, str]:
        """Its timer sees no change, so that only the trace can."""
        suite = f"import pkg\n{_CLOCK}{textwrap.dedent(self.suite)}\ndef setup(*_): {self.setup}\n"
        suite += f"def time_it(*_): {self.call}; NOW[0] += 1\n"
        own = {
            f"{name}/{path}": text
            for path, text in {"__init__.py": self.init, **self.others}.items()
        }
        files = {**own, f"benchmarks/{name}.py": suite}
        version = r"\1" if side == "base" else r"\2"
        return {
            _EDIT.sub(version, path): re.sub(
                r"\bpkg\b", name, _EDIT.sub(version, textwrap.dedent(text))
            )
            for path, text in files.items()
        }


def _with_class(body: str, header: str = "class A:") -> str:
    return f"{header}\n    x = 1\n    {body}\nONE = A()\ndef work(): return ONE.x\n"


WAYS_IN = {
    "body": Way("def work(): return «1=>2»"),
    "constant": Way("N = «1=>2»\ndef work(): return N"),
    "derived_constant": Way("N = «1=>2»\nM = (N, 0)\ndef work(): return M"),
    "default": Way("def work(n=«1=>2»): return n"),
    "default_from_constant": Way("N = «1=>2»\ndef work(n=N): return n"),
    "imported_constant": Way("from .c import N as M\ndef work(): return M", {"c.py": "N = «1=>2»"}),
    "attribute": Way("from . import c\ndef work(): return c.N", {"c.py": "N = «1=>2»"}),
    "star": Way("from .c import *\ndef work(): return N", {"c.py": "N = «1=>2»"}),
    "import_in_function": Way("def work():\n from .c import N", {"c.py": "N = «1=>2»"}),
    "computed_name": Way(
        "from . import c\ndef work(): return getattr(c, 'n'.upper())", {"c.py": "N = «1=>2»"}
    ),
    "computed_through_package": Way(
        "from .c import N", {"c.py": "N = «1=>2»"}, "getattr(pkg, 'n'.upper())"
    ),
    "globals": Way("N = «1=>2»\ndef work(): return globals()['n'.upper()]"),
    "module_dict": Way("N = «1=>2»", call="vars(pkg)['n'.upper()]"),
    "constant_in_suite": Way("N = «1=>2»", call="SIZE", suite="SIZE = pkg.N + 1"),
    "lambda_": Way("work = lambda: «1=>2»"),
    "table": Way("def a(): pass\ndef b(): pass\nT = {0: «a=>b»}\ndef work(): return T[0]"),
    "shadowed_builtin": Way("«=>from math import pow»\ndef work(): return pow(1, 1)"),
    "swapped_definitions": Way(
        "if «True=>False»:\n def work(): return 1\nelse:\n def work(): return 2"
    ),
    "class_attribute": Way(_with_class("y = «1=>2»")),
    "slots": Way(_with_class("«__slots__ = ()=>pass»")),
    "getattr_": Way(_with_class("«pass=>def __getattr__(self, name): raise AttributeError»")),
    "eq": Way(_with_class("«pass=>def __eq__(self, other): return True»")),
    "base_class": Way(_with_class("pass", "class B: pass\nclass A«=>(B)»:")),
    "class_of_subclass": Way(
        "from .c import B\nclass A(B): pass\ndef work(): return A()",
        {"c.py": "class B:\n «__slots__ = ()=>pass»"},
    ),
    "override": Way(
        "class B:\n def f(self): pass\nclass A(B):\n «pass=>def f(self): pass»\n"
        "def work(): getattr(A(), chr(102))()"
    ),
    "new_method": Way("class A:\n «pass=>def f(self): pass»\ndef work(): return hasattr(A(), 'f')"),
    "field": Way(
        "import dataclasses\n@dataclasses.dataclass\nclass A:\n x: int = 0\n «=>y: int = 0»\n"
        "def work(): return A()"
    ),
    "decorator": Way("import functools\n«=>@functools.lru_cache()»\n" + _WORK),
    "decorator_argument": Way("import functools\n@functools.lru_cache(«9=>0»)\n" + _WORK),
    "registration": Way(
        "ALL = []\ndef register(f): ALL.append(f)\n@register\ndef a(): pass\n"
        "«=>@register\ndef b(): pass»\ndef work(): return list(ALL)"
    ),
    "init_subclass": Way(
        "from .c import B, ALL\nclass A(B): pass\n«=>class C(B): pass»\ndef work(): return ALL[:]",
        {"c.py": "ALL = []\nclass B:\n def __init_subclass__(cls): ALL.append(cls)"},
    ),
    "subclasses": Way("class B: pass\n«=>class C(B): pass»\ndef work(): B.__subclasses__()"),
    "run_at_import": Way("def make(): return [0] * «1=>2»\nDATA = make()\n" + _WORK),
    "run_in_setup": Way(_WORK + "def make(): return «1=>2»", setup="pkg.make()"),
    "run_in_teardown": Way(_WORK + "def end(): return «1=>2»", suite="def teardown(): pkg.end()"),
    "large_data": Way("DATA = [[] for _ in range(«1=>2»)]\n" + _WORK),
    "collector": Way("import gc\ngc.set_threshold(«700=>10»)\n" + _WORK),
    "logging_": Way("import logging\n«=>logging.getLogger().setLevel(0)»\n" + _WORK),
    "patch": Way("import json\n«=>json.dumps = repr»\n" + _WORK),
    "import_with_effect": Way("«=>from . import c»\n" + _WORK, {"c.py": "import gc; gc.disable()"}),
    "import_of_a_library": Way("«=>import yaml»\n" + _WORK),
    "data_file": Way("def work(): open(__path__[0] + '/notes.md').close()", {"notes.md": "«1=>2»"}),
    "own_source": Way("def work(): open(__file__).close()  # «1=>2»"),
    "docstring": Way("def f(): '«a=>b»'\ndef work(): return f.__doc__"),
    "later_call": Way(
        "import itertools\nCALLS = itertools.count(1)\ndef rare(): return «1=>2»\n"
        "def work(): next(CALLS) % 5000 or rare()"
    ),
    "later_read": Way(
        "from . import c\ndef work(rare=False): return rare and c.N", {"c.py": "N = «1=>2»"}
    ),
    "later_call_by_table": Way(
        "import itertools\ndef rare(): return «1=>2»\n"
        "STEPS = itertools.cycle([int] * 9 + [rare])\ndef work(): next(STEPS)()"
    ),
    "thread": Way(
        "import threading\ndef f(): return «1=>2»\nJOBS = [f]\n"
        "def work(): (t := threading.Thread(target=JOBS[0])).start(); t.join()"
    ),
    "exec_": Way("CODE = '«1=>2»'\ndef work(): exec(CODE)"),
    "compiled": Way("def f(): return «1=>2»\ndef jit(f): return f.__code__\nF = jit(f)\n" + _WORK),
    "child": Way("def f(): return «1=>2»", call="os.system('true')", suite="import os"),
    "own_profiler": Way("def f(): return «1=>2»", call="sys.setprofile(None)", suite="import sys"),
    "reload": Way("«=>def f(): pass»\n", call="importlib.reload(pkg)", suite="import importlib"),
    "setup_cache": Way(
        _WORK + "def make(): return «1=>2»",
        suite="def setup_cache(): pkg.make()",
    ),
    "hints": Way(
        "import typing\nfrom .c import f\nHINTS = typing.get_type_hints(f)\n" + _WORK,
        {"c.py": "def f(x: «int=>str»): pass"},
    ),
    "getdoc": Way(
        "import inspect\nfrom . import c\ndef work(): inspect.getdoc(c.f)",
        {"c.py": "def f(): '«a=>b»'"},
    ),
    "attribute_of_subclass": Way(
        "class B: pass\nfrom . import c\ndef work(): return B.__subclasses__()[0].size",
        {"c.py": "from . import B\nclass C(B):\n size = «1=>2»"},
    ),
    "import_order": Way(
        "ALL = []\nfrom . import «a, b=>b, a»\n" + _WORK,
        {f"{n}.py": f"from . import ALL\nALL.append('{n}')" for n in "ab"},
    ),
    "listing": Way(
        "import pkgutil\ndef work(): list(pkgutil.iter_modules(__path__))", {"«a=>b».py": ""}
    ),
    "raw_thread": Way(
        "import _thread, queue\nDONE = queue.SimpleQueue()\ndef f(): DONE.put(«1=>2»)\nJOBS = [f]\n"
        "def work(): _thread.start_new_thread(JOBS[0], ()); DONE.get()"
    ),
    "data_in_package": Way(_WORK, {"table.bin": "«1=>2»"}),
    "closure": Way("def work():\n «a, b=>b, a» = 1, 2\n def inner(): return a\n return inner()"),
}

HARMLESS = {
    "comment": Way("«=># Why.\n\n»def work(): return 1  # «a=>b»"),
    "docstrings": Way("'«a=>b»'\ndef work():\n '«a=>b»'\n return 1"),
    "local_name": Way("def work():\n «a=>b» = 1\n return «a=>b»"),
    "layout": Way("def work(): return «[1, 'a']=>[\n 1,\n \"a\",\n]»"),
    "unread_hints": Way(
        "«=>from typing import Any»\ndef work(n«=>: Any» = 1)«=> -> int»: return n"
    ),
    "other_function": Way(_WORK + "def other(): return «1=>2»"),
    "new_function": Way("«=>def other(n=1): pass»\n" + _WORK + "__all__ = ['work'«=>, 'other'»]"),
    "other_constant": Way("import re\nR = re.compile('«a=>b»')\ndef other(): return R\n" + _WORK),
    "other_class": Way("class A:\n x = «1=>2»\n def f(self): pass\n" + _WORK),
    "other_method": Way(
        "class A:\n def f(self): pass\n def g(self): return «1=>2»\ndef work(): A().f()"
    ),
    "other_module": Way(_WORK, {"c.py": "import gc; gc.set_threshold(«700=>10»)"}),
    "passed_on": Way("from .c import N\n" + _WORK, {"c.py": "N = «1=>2»"}),
    "inner_function": Way(
        "def deco(f):\n def wrapper(): return «1=>2»\n return f\n@deco\n" + _WORK
    ),
    "main": Way(_WORK + "if __name__ == '__main__':\n print(«1=>2»)"),
    "notes": Way(_WORK, {"notes.md": "«1=>2»"}),
}


def files_of(side: SideName) -> dict[str, str]:
    """A case's module is `way_` and the name of its edit."""
    own = (way.files(f"way_{name}", side) for name, way in {**WAYS_IN, **HARMLESS}.items())
    return {path: text for files in own for path, text in files.items()}
