import pytest

from tests.support.index import TEST, Index


@pytest.fixture
def index(tmp_path, monkeypatch):
    monkeypatch.setenv("PIP_FIND_LINKS", str(tmp_path / "index"))
    monkeypatch.setenv("ASVBOT_CACHE_DIR", str(tmp_path / "cache"))
    return Index(tmp_path / "index")


@pytest.fixture
def for_pytest(project):
    project.write(dict.fromkeys(["asv.conf.json", "benchmarks/suite.py", "benchmarks/__init__.py"]))
    project.write({"tests/test_it.py": TEST, ".gitignore": ".venv\n.pixi\n.pdm-python"})
    return project


@pytest.fixture
def for_asv(project):
    project.configure(environment_type="uv")
    project.write({".gitignore": ".venv\n.pdm-python"})
    return project


@pytest.fixture(params=["for_pytest", "for_asv"])
def either(request):
    """A project whose one case gives `lib.COST`."""
    return request.getfixturevalue(request.param)
