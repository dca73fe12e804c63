"""Finds the latest release among a repository's tags."""

import re
from contextlib import suppress

from packaging.version import InvalidVersion, Version

from asvbot.errors import UsageError
from asvbot.git import Repository

# Of the newest. Each takes two calls of git.
_MOST_TAGS = 20


def latest_release(repository: Repository, head: str, project: str) -> str:
    """The one with most of head's history, so that a fix to an old series does not count."""
    name = re.sub(r"[\W_]", ".", project)
    pattern = re.compile(rf"(?:(?:{name}|releases?|rel|version|r)[-_/@]?)?v?[-_.]?(\d.*)", re.I)
    versions = {}
    for tag in repository.run("tag", "--sort=-v:refname", "--sort=-creatordate").split():
        with suppress(InvalidVersion):
            found = pattern.fullmatch(tag)
            if found and not (version := Version(found[1].replace("_", "."))).is_prerelease:
                versions[tag] = version
    ranks = {}
    for tag in list(versions)[:_MOST_TAGS]:
        with suppress(UsageError):  # It shares no history.
            shared = repository.merge_base(f"refs/tags/{tag}", head)
            ranks[tag] = int(repository.run("rev-list", "--count", shared, "--")), versions[tag]
    return max(ranks, key=ranks.__getitem__, default="")
