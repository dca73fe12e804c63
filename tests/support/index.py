"""A folder of releases that stands in for a package index, and projects that depend on them."""

import json
import zipfile

from tests.support.projects import CLOCK

BACKEND = """
[build-system]
requires = ["flit_core"]
build-backend = "flit_core.buildapi"
"""
TEST = f"""{CLOCK}
import pytest, lib
@pytest.mark.benchmark(timer=timer)
def test_cost(benchmark): benchmark(spend, lib.COST)
"""


def pyproject(name="lib", dependencies=(), more=""):
    facts = f'name = "{name}"\nversion = "1"\ndescription = ""\nrequires-python = ">=3.11"'
    return f"{BACKEND}[project]\n{facts}\ndependencies = {json.dumps(dependencies)}\n{more}"


class Index:
    def __init__(self, folder):
        self.folder = folder
        folder.mkdir()

    def release(self, name, version, requires=()):
        """Its module's COST is its version."""
        info = f"{name}-{version}.dist-info"
        metadata = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n"
        files = {
            f"{name}.py": f"COST = {version}",
            f"{info}/METADATA": metadata + "".join(f"Requires-Dist: {r}\n" for r in requires),
            f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        }
        files[f"{info}/RECORD"] = "".join(f"{each},,\n" for each in (*files, f"{info}/RECORD"))
        with zipfile.ZipFile(self.folder / f"{name}-{version}-py3-none-any.whl", "w") as wheel:
            for path, text in files.items():
                wheel.writestr(path, text)
