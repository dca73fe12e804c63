"""Which pull requests a merge group holds. GitHub tells only by the names of its branches."""

import re
from urllib.parse import quote

from asvbot.github.client import explained
from asvbot.github.pulls import Pull

# The base branch, the last pull request, and the commit that it was merged onto.
GROUP_REF = re.compile(r"refs/heads/gh-readonly-queue/(.+)/pr-(\d+)-([0-9a-f]+)")


def members(last: Pull, parent: str) -> list[Pull]:
    """In the queue's order. `parent` is the group ahead, or else a commit of the base branch."""
    with explained("list the merge queue's branches"):
        prefix = quote(f"heads/gh-readonly-queue/{last.base_branch}/pr-")
        refs = last.call("GET", f"git/matching-refs/{prefix}")
    groups = {ref["object"]["sha"]: GROUP_REF.fullmatch(ref["ref"]) for ref in refs}
    found = [last]
    while ahead := groups.pop(parent, None):
        found.insert(0, last.other(int(ahead[2])))
        parent = ahead[3]
    return found
