"""Takes the demo's pull request through the same steps as `asvbot pr`."""

import re
import secrets
import shlex
import shutil
import sys
from dataclasses import replace
from pathlib import Path

from asvbot.commands import pull_request
from asvbot.config.options import Options
from asvbot.demo import repository
from asvbot.demo.repository import BASE_BRANCH, HEAD_BRANCH
from asvbot.git import Repository
from asvbot.github.client import Access
from asvbot.github.standin.server import serving
from asvbot.github.standin.state import Account, State
from asvbot.host.files import write_whole
from asvbot.host.scratch import scratch_folder
from asvbot.model import Report
from asvbot.report.pages import comment_page

_REPO = "demo/operators"


def run_demo(upgrade: repository.Upgrade, options: Options, output: Path) -> tuple[Report, Path]:
    """Returns the report, and the page made from the comment that the stand-in received."""
    token = secrets.token_hex()
    options = replace(options, backends=upgrade.backends)
    with scratch_folder() as scratch:
        git = repository.create(scratch / "repository", upgrade)
        state = State(_REPO, git, {token: Account("asvbot[bot]")})
        number = state.open_pull(upgrade.title, BASE_BRANCH, HEAD_BRANCH)
        with serving(state) as url:
            access = Access(token, url, patience=0)
            report, file = pull_request.measure(
                access, _REPO, number, options, output / "report.json"
            )
            pull_request.publish(access, _REPO, number, file)
        config = _keep(git, output.resolve() / "repository")
    (comment,) = state.comments
    page = output / "comment.html"
    body = _pasteable(comment.body, config)
    write_whole(output / "comment.md", [body])
    write_whole(page, [comment_page(upgrade.title, comment.author, body)])
    return report, page


def _keep(git: Repository, path: Path) -> Path:
    """Returns its asv config. One from an earlier demo gains these commits, and loses nothing."""
    if not (path / ".git").exists():
        git.run("clone", "--quiet", "--", ".", str(path))
    specs = (f"{name}:refs/demo/{git.commit(name)}" for name in (BASE_BRANCH, HEAD_BRANCH))
    Repository(path).run("fetch", "--quiet", "--", str(git.path), *specs)
    return path / "asv.conf.json"


def _pasteable(comment: str, config: Path) -> str:
    """The reader is not in a clone of that repository, and may not have asvbot on PATH."""
    program = "asvbot" if shutil.which("asvbot") else shlex.join([sys.executable, "-m", "asvbot"])
    flag = shlex.join(["--config", str(config)])
    comment = re.sub(r", in a clone.*:", ":", comment)
    return re.sub(r"(?m)^asvbot (\w+)", lambda found: f"{program} {found[1]} {flag} \\\n ", comment)
