"""Gets the history that a CI checkout leaves out."""

import re
import shlex
from contextlib import suppress

from asvbot.errors import UsageError
from asvbot.git import GitError, Repository


def default_branch(repository: Repository) -> str | None:
    """As the remote has it."""
    with suppress(GitError):
        said = repository.run("ls-remote", "--symref", "origin", "HEAD")
        return next(iter(re.findall(r"ref: refs/heads/(\S+)", said)), None)
    return None


def complete(repository: Repository, base: str, head: str) -> None:
    """Fetches only if `base` is missing or the clone is shallow."""
    if "origin" not in repository.run("remote").split():
        return
    is_shallow = repository.run("rev-parse", "--is-shallow-repository").strip() == "true"
    fetch = ["fetch", *(["--tags", "--unshallow"] if is_shallow else ["--no-tags"]), "origin"]
    if not repository.find_commit(base):
        name = base.removeprefix("origin/")
        if not re.fullmatch(r"\w[\w./-]*", name):
            return
        fetch.append(f"+refs/heads/{name}:refs/remotes/origin/{name}")
    elif not is_shallow:
        return
    try:
        # A checkout of a pull request is on no branch, so it has to be named to get its history.
        repository.run(*fetch, *[repository.commit(head)] * is_shallow)
    except GitError as error:
        with suppress(GitError):
            repository.run(*fetch)
            return
        if "couldn't find remote ref" in str(error) or _has_merge_base(repository, base, head):
            return
        raise UsageError(f"{error}\nThe history is needed. Run: git {shlex.join(fetch)}") from error


def _has_merge_base(repository: Repository, base: str, head: str) -> bool:
    with suppress(UsageError):
        return bool(repository.merge_base(repository.commit(base), repository.commit(head)))
    return False
