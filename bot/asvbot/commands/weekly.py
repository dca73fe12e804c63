"""The default branch against the latest release, and the one issue that says how that stands."""

from asvbot.commands.job import clone_at, compare_in, settings_at
from asvbot.config.options import Options
from asvbot.github import weekly
from asvbot.github.client import Access
from asvbot.github.pulls import clone_url
from asvbot.host import disk
from asvbot.host.scratch import scratch_folder
from asvbot.judge.decision import State, decide_run
from asvbot.model import Report
from asvbot.names import digest
from asvbot.project.checkouts import Checkouts
from asvbot.project.locating import locate
from asvbot.project.releases import latest_release
from asvbot.report import markdown


def measure(access: Access, repo: str, commit: str, again: bool) -> Report | str:
    """Or why there is nothing to do. With `again`, also for a commit that has been measured."""
    if not again and weekly.was_measured(access, repo, commit):
        return "The branch has not moved since the last run."
    url = clone_url(access, repo)
    credentials, refs = access.git_credentials(url), ["refs/heads/*", "refs/tags/*"]
    with scratch_folder() as scratch, disk.watching(scratch):
        clone = clone_at(commit, scratch, url, refs, credentials)
        settings = settings_at(clone, commit)
        project = locate(clone.path, settings.bot.config).config.project
        if not (release := latest_release(clone, commit, project)):
            return "No tag looks like a release, so there is nothing to compare with."
        Checkouts(clone, commit, credentials).fetch(clone.commit(f"refs/tags/{release}"), commit)
        return compare_in(clone, commit, ["--since-release"], Options(sandbox=True))


def publish(access: Access, repo: str, report: Report, link: str) -> str:
    """An issue that someone has closed is opened again only for a case that it did not list."""
    decision, issue = decide_run(report), weekly.Issue.find(access, repo)
    reasons = {digest(report.release, each.key): each for each in decision.reasons}
    worse = {key for key, each in reasons.items() if each.is_regression}
    # A case that was worse and is now in doubt, or a run that failed, has cleared nothing.
    is_blind = any(each.is_about_run for each in decision.reasons)
    listed = worse | (issue.listed if is_blind else issue.listed & reasons.keys())
    is_open = bool(listed - issue.listed) or (issue.is_open and bool(listed))
    said = "Nothing is known to be worse, and there is no issue."
    if issue.exists or decision.state is State.FAIL:
        title, body = markdown.render_weekly(report, bool(listed), link, issue.source_url)
        said = f"{'Open' if is_open else 'Closed'}: {issue.write(title, body, listed, is_open)}"
    weekly.mark_measured(access, repo, report.head.commit, markdown.headline(report), link)
    return said
