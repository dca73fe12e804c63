"""Takes the demo's pull request through the same steps as `asvbot pr`."""

import secrets
import tempfile
from dataclasses import replace
from pathlib import Path

from asvbot.commands import pull_request
from asvbot.config.options import Options
from asvbot.demo import repository
from asvbot.github.client import Access
from asvbot.github.standin.server import serving
from asvbot.github.standin.state import Account, State
from asvbot.model import Report
from asvbot.report.page import comment_page
from asvbot.report.store import write_whole

_REPO = "demo/operators"


def run_demo(upgrade: repository.Upgrade, options: Options, output: Path) -> tuple[Report, Path]:
    """Returns the report, and the page made from the comment that the stand-in received."""
    token = secrets.token_hex()
    options = replace(options, backends=upgrade.backends)
    with tempfile.TemporaryDirectory(prefix="asvbot-demo-") as scratch:
        git = repository.create(Path(scratch), upgrade)
        state = State(_REPO, git, {token: Account("asvbot[bot]")})
        number = state.open_pull(upgrade.title, repository.BASE_BRANCH, repository.HEAD_BRANCH)
        with serving(state) as url:
            access = Access(token, url, patience=0)
            report, file = pull_request.measure(
                access, _REPO, number, options, output / "report.json"
            )
            pull_request.publish(access, _REPO, number, file)
    (comment,) = state.comments
    page = output / "comment.html"
    write_whole(output / "comment.md", [comment.body])
    write_whole(page, [comment_page(upgrade.title, comment.author, comment.body)])
    return report, page
