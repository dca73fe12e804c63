"""The time that the project takes to import."""

import pytest

from asvbot.config.settings import SETTINGS_PATH

pytestmark = pytest.mark.slow

NAP = "import time\ntime.sleep(0.1)"


@pytest.fixture
def package(project):
    files = {"lib.py": None, "lib/__init__.py": "from . import a\nCOST = 1", "other.py": NAP}
    project.write(files | {"lib/a.py": "", "lib/b.py": ""})
    project.suite("import lib.b\ndef track_cost(): return lib.COST")
    return project


@pytest.mark.parametrize(
    ("files", "said"),
    [
        ({"lib/a.py": NAP}, "ms. lib.a adds"),
        ({"lib/b.py": NAP}, "with the submodules that the suite uses, takes longer"),
    ],
)
def test_a_growth_names_its_module_and_only_informs(package, files, said):
    package.branch(files)
    done = package.compare()
    text = " ".join(done.stdout.split())
    assert done.returncode == 0 and said in text and text.endswith("But the import takes longer.")


def test_it_counts_by_a_setting_and_work_that_is_put_off_is_no_growth(package):
    package.write({SETTINGS_PATH: "import_threshold = 20", "lib/a.py": "import other"})
    package.branch({"lib/a.py": "", "lib/b.py": "import other"})
    done = package.compare()
    assert done.returncode == 0 and not any(each.brought_by for each in done.report.imports)
    package.commit({"lib/a.py": f"import other\n{NAP}"})
    done = package.compare()
    assert done.returncode == 1 and "Got worse: 1 slower import" in done.stdout


def test_a_package_that_imports_itself_on_the_way_is_named_once(package):
    package.write({"dep/__init__.py": f"{NAP}\nimport dep.core.deep"})
    package.write({"dep/core/__init__.py": f"{NAP}\nimport dep.core.deep", "dep/core/deep.py": NAP})
    package.branch({"lib/a.py": "import dep.core.deep"})
    (cost,) = package.compare().report.imports[0].brought_by
    assert (cost.module, cost.imported_by) == ("dep", "lib.a") and cost.seconds > 0.25
