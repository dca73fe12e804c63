"""Asks an environment what it holds, which works for every type, those of plugins too."""

import json
import os
from collections.abc import Callable, Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from asvbot.host.credentials import is_secret, redacted
from asvbot.install.manifest import Manifest, Package, read_files, read_packages
from asvbot.install.requests import Built
from asvbot.model import Environment

# Of our variables, those that may hold a credential.
_GIVEN = {
    name: value for name, value in os.environ.items() if redacted(value) != value or is_secret(name)
}
_PROBE = """
import json, os, sys, sysconfig
print(json.dumps({"executable": sys.executable, "environ": dict(os.environ), "path": sys.path[1:],
                  "python": "%d.%d.%d" % sys.version_info[:3] + "t" * ("t" in sys.abiflags),
                  "prefix": sys.prefix,
                  "site_packages": sysconfig.get_path("purelib")}))
"""


@dataclass(frozen=True)
class Probe:
    found: dict[str, Any]

    @classmethod
    def by(cls, run_python: Callable[[list[str]], str]) -> "Probe":
        return cls(json.loads(run_python(["-c", _PROBE]).splitlines()[-1]))

    @property
    def python(self) -> str:
        """Such as 3.12."""
        return str(self.found["python"]).rpartition(".")[0]

    def packages(self) -> dict[str, Package]:
        """As they are now."""
        folders = map(Path, self.found["path"])
        return read_packages(folders, Path(self.found["prefix"]), self.found["python"])

    def built(
        self, entry: Environment, installed: bool, own: Collection[str], lock: str = ""
    ) -> Built:
        """An environment that nothing is `installed` in is both sides', so no file can differ."""
        site_packages, packages = Path(self.found["site_packages"]), self.packages()
        files = read_files(site_packages, packages, own) if installed else {}
        is_editable = any(each.is_editable for each in packages.values())
        is_editable |= any(site_packages.glob("*.egg-link"))
        is_editable |= any(
            p.startswith(f"{self.found['prefix']}/project") for p in self.found["path"]
        )
        environ = {k: None if _GIVEN.get(k) == v else v for k, v in self.found["environ"].items()}
        environ.pop("NETRC", None)  # That file ends with this process.
        return Built(
            entry=entry,
            executable=self.found["executable"],
            site_packages=str(site_packages),
            environ=environ,
            manifest=Manifest(packages=packages, files=files),
            lock=lock,
            installed=installed,
            is_editable=is_editable,
        )
