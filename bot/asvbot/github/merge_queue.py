"""Which pull requests a merge group holds. GitHub tells only by the names of its branches."""

import re
from urllib.parse import quote

from asvbot.github.client import explained
from asvbot.github.pulls import Pull

# The base branch, the last pull request, and the commit that it was merged onto.
GROUP_REF = re.compile(r"refs/heads/gh-readonly-queue/(.+)/pr-(\d+)-([0-9a-f]+)")


def members(last: Pull, parent: str) -> tuple[list[Pull], str]:
    """In the queue's order, with the base branch's commit under them.

    `parent` is the group ahead, or else that commit.
    """
    found, groups = [last], _groups(last)
    while ahead := groups.pop(parent, None):
        found.insert(0, last.other(int(ahead[2])))
        parent = ahead[3]
    return found, parent


def is_queued(last: Pull, commit: str) -> bool:
    """The queue makes a group anew when one ahead of it leaves."""
    return commit in _groups(last)


def _groups(pull: Pull) -> dict[str, re.Match[str] | None]:
    with explained("list the merge queue's branches"):
        prefix = quote(f"heads/gh-readonly-queue/{pull.base_branch}/pr-")
        refs = pull.call("GET", f"git/matching-refs/{prefix}")
    return {ref["object"]["sha"]: GROUP_REF.fullmatch(ref["ref"]) for ref in refs}
