import os

import pytest
from hypothesis import HealthCheck, settings

from tests.support import tools
from tests.support.browser import Browser
from tests.support.github import GitHub
from tests.support.projects import Project

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def isolated(tmp_path_factory):
    """No test touches the user's cache, or finds a real token."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ASVBOT_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("ASVBOT_PATIENCE", "0")
        patch.setenv("COLUMNS", "1000")  # So that a sentence can be looked for on one line.
        patch.setenv("PIP_COMPILE", "0")
        patch.setenv("OPENBLAS_NUM_THREADS", "1")
        # Hundreds of short processes would each compile the bot again.
        patch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
        for name in [name for name in os.environ if name.startswith(("GITHUB_", "GH_"))]:
            patch.delenv(name)
        yield


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path / "my projéct")


@pytest.fixture
def github(project):
    with GitHub.serving(project) as github:
        yield github


@pytest.fixture(scope="session")
def examples(tmp_path_factory):
    """GitHub's published webhook payloads."""
    package = "@octokit/webhooks-examples@7.6.1"
    events = tools.from_npm(package, "api.github.com/index.json", tmp_path_factory.mktemp("npm"))
    return {event["name"]: event["examples"] for event in events}


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    folder = tmp_path_factory.mktemp("browser")
    axe = tools.from_npm(
        "axe-core@4.14.1", "/axe.min.js", folder, lambda file: file.read().decode()
    )
    with tools.chromium(folder / "profile") as driver:
        yield Browser(driver, axe, folder)
