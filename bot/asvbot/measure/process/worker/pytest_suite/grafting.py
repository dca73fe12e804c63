"""Puts one side's own code into its copy of head's checkout, all around the tests.

pytest, a conftest or a subprocess can put any folder of that copy on the path. Whichever it is, an
import then finds this side's build, or its commit's file where the build installs none.
"""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterable
from pathlib import Path


class Graft:
    def __init__(
        self, tree: str, tests: Iterable[str], site_packages: str, built: Iterable[str]
    ) -> None:
        self._tree, self._site_packages = Path(tree), Path(site_packages)
        self._tests = {self._tree / path for path in tests}
        self._around_tests = {folder for path in self._tests for folder in path.parents}
        self._built = set(built)
        # Those of packages with tests inside, which must be imported from here to get head's.
        self.import_folders: list[str] = []

    def put_in(self, checkout: str) -> None:
        self._graft(self._tree, Path(checkout), in_package=False)

    def _graft(self, folder: Path, source: Path, in_package: bool) -> None:
        for name in {*os.listdir(folder), *(os.listdir(source) if source.is_dir() else ())}:
            path, own = folder / name, source / name
            if path in self._tests or name == "conftest.py" or name.startswith("."):
                continue
            is_built = not in_package and name in self._built and _holds_python(path)
            own = self._site_packages / name if is_built else own
            is_code = is_built or name.endswith(".py") or _is_package(path) or _is_package(own)
            # A link may lead into the user's own folders.
            is_folder = path.is_dir() and not path.is_symlink()
            if is_folder and (path in self._around_tests or not (is_code or in_package)):
                self.import_folders += [str(folder)] * (is_code and not in_package)
                self._graft(path, own, in_package or is_code)
            elif is_code or (in_package and own.exists()):
                shutil.rmtree(path) if is_folder else path.unlink(missing_ok=True)
                if own.exists() and (in_package or not self._is_compiled(name)):
                    path.symlink_to(own)

    def _is_compiled(self, name: str) -> bool:
        """A link to the source would hide the build's extension of the same name."""
        extensions = (each.partition(".")[0] for each in self._built if each.endswith(".so"))
        return any(name == f"{stem}.py" for stem in extensions)


def _is_package(path: Path) -> bool:
    return os.path.isfile(path / "__init__.py")


def _holds_python(path: Path) -> bool:
    return path.suffix == ".py" or (path.is_dir() and any(path.rglob("*.py")))
