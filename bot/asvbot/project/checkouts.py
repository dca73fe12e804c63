"""A commit as a full clone has it: with its history, tags, submodules and Git LFS files."""

import hashlib
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from asvbot.errors import AsvbotError
from asvbot.git import GitError, Repository
from asvbot.host import seals
from asvbot.host.cache import cache_dir
from asvbot.host.credentials import redacted, without_logins
from asvbot.host.scratch import scratch_folder
from asvbot.host.toolbox import Toolbox

_LFS_FILTER = ("-c", "filter.lfs.process=git-lfs filter-process", "-c", "filter.lfs.required=true")
NO_LFS = {"GIT_LFS_SKIP_SMUDGE": "1"}
# No build or benchmark reads these.
_LFS_LEFT_OUT = "/doc,/docs"
_ANONYMOUS = {
    "GIT_ALLOW_PROTOCOL": "https",
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    "HOME": os.devnull,
}


@dataclass(frozen=True)
class Checkouts:
    """Of the commits of `clone`, which has the remote and keeps what is fetched from it."""

    clone: Repository
    # Where given, only the submodules that this commit has too are fetched with any login.
    trusted: str | None = None
    # With these, submodules are kept in the clone, for a process that has none.
    credentials: Mapping[str, str] = field(default_factory=dict, repr=False)

    def fetch(self, *commits: str) -> None:
        """Their submodules and Git LFS files, while there are credentials for them."""
        for commit in commits if self.credentials else ():
            if self.clone.gitlinks(commit) or _uses_lfs(self.clone, commit):
                with scratch_folder() as scratch:
                    self.whole(self.clone, commit, scratch / "checkout")

    def of_files(
        self, source: Repository, commit: str, path: Path, linked: Mapping[str, Path] = {}
    ) -> None:
        """With no submodules. `source` has the commit, and borrows from the clone.

        Links take the place of the `linked` folders.
        """
        source.run("clone", "--quiet", "--shared", "--no-checkout", ".", str(path))
        checkout = Repository(path)
        origin = without_logins(self.clone.origin) or str(self.clone.path)
        checkout.run("remote", "set-url", "--", "origin", origin)
        options, env = self._with_lfs(source, commit)
        if linked:
            left_out = ("!/" + re.sub(r"([^\w/])", r"\\\1", name) + "/" for name in linked)
            checkout.run("sparse-checkout", "set", "--no-cone", "/*", *left_out)
        checkout.run(*options, "checkout", "--quiet", "--detach", commit, env=env)
        for name, folder in linked.items():
            (path / name).parent.mkdir(parents=True, exist_ok=True)
            (path / name).symlink_to(folder)

    def whole(
        self, source: Repository, commit: str, path: Path, linked: Mapping[str, Path] = {}
    ) -> list[Path]:
        """Gives the folders whose objects it borrows."""
        self.of_files(source, commit, path, linked)
        checkout, borrowed = Repository(path), [self.clone.git_folder]
        for name, folder, url in _submodules(checkout, commit):
            known = {each[::2] for each in _submodules(self.clone, self.trusted or commit)}
            is_trusted = self.trusted is None or (name, url) in known
            wanted = checkout.gitlinks(commit).get(folder)
            if not wanted or (self.credentials and not is_trusted):
                continue
            checkout.run("--literal-pathspecs", "submodule", "--quiet", "init", "--", folder)
            if checkout.setting(f"submodule.{name}.update") == "none":
                continue
            address = checkout.setting(f"submodule.{name}.url")
            try:
                store = self._store(name, address, wanted, None if is_trusted else path)
            except GitError as error:
                said = f"Could not fetch the submodule {folder} from {address}. {error}"
                raise AsvbotError(redacted(said)) from error
            trusted = self.trusted and self.clone.gitlinks(self.trusted).get(folder, "0" * 40)
            inner = Checkouts(store, trusted, self.credentials)
            borrowed += inner.whole(store, wanted, path / folder)
        return borrowed

    def _store(self, name: str, url: str, commit: str, strangers: Path | None) -> Repository:
        own = self.clone.git_folder / "modules" / name
        if (own / "HEAD").is_file() and Repository(own).find_commit(commit):
            return Repository(own)
        key = hashlib.sha256(url.encode()).hexdigest()[:16]
        if strangers:
            return _fetched(strangers / ".git/borrowed" / key, url, commit, _ANONYMOUS)
        if self.credentials:
            return _fetched(own, url, commit, self.credentials)
        with seals.kept(kept := cache_dir() / "submodules" / key):
            return _fetched(kept, url, commit, {})

    def _with_lfs(self, source: Repository, commit: str) -> tuple[list[str], dict[str, str]]:
        """Fetches that commit's files. Gives git's options and variables to check them out."""
        is_declined = os.environ.get("GIT_LFS_SKIP_SMUDGE", "0") not in ("", "0", "false")
        if is_declined or not _uses_lfs(source, commit):
            return [], NO_LFS
        toolbox = Toolbox(os.environ, self.clone.path)
        if reason := toolbox.provide("git-lfs"):
            raise AsvbotError(f"The repository uses Git LFS, but {reason}. Install it.")
        env, listed = {"PATH": toolbox.path}, source.setting("lfs.fetchexclude")
        listed = listed or source.setting("lfs.fetchexclude", f"{commit}:.lfsconfig")
        options = ["-c", f"lfs.fetchexclude={_LFS_LEFT_OUT},{listed}".rstrip(",")]
        storage = self.clone.git_folder / (self.clone.setting("lfs.storage") or "lfs")
        # Uncommitted changes have their files here.
        fetch = ["lfs", "fetch", "origin", commit if self.clone.find_commit(commit) else "HEAD"]
        try:
            if self.clone.origin:
                self.clone.run(*options, *fetch, env={**env, **self.credentials})
        except GitError as error:
            raise AsvbotError(
                redacted(f"Could not fetch the Git LFS files of {commit[:8]}. {error}")
                + "\nIf nothing needs them, set GIT_LFS_SKIP_SMUDGE=1."
            ) from error
        # The commit's own .lfsconfig must not send this checkout anywhere.
        options += ["-c", f"lfs.storage={storage}", "-c", f"lfs.url={self.clone.path.as_uri()}"]
        return [*_LFS_FILTER, *options], env


def _uses_lfs(repository: Repository, commit: str) -> bool:
    return bool(repository.grep(commit, "^[^#]*filter=lfs", ":(top)*.gitattributes"))


def _submodules(repository: Repository, commit: str) -> Iterator[tuple[str, str, str]]:
    """The name, the folder and the address of each."""
    with suppress(GitError):  # It has none.
        listing = repository.run("config", "--blob", f"{commit}:.gitmodules", "--list", "-z")
        keys = dict(entry.partition("\n")[::2] for entry in listing.split("\0"))
        for name in (k[10:-5] for k in keys if k.startswith("submodule.") and k.endswith(".path")):
            if ".." not in Path(name).parts and not name.startswith("/"):
                yield name, keys[f"submodule.{name}.path"], keys.get(f"submodule.{name}.url", "")


def _fetched(path: Path, url: str, commit: str, env: Mapping[str, str]) -> Repository:
    store = Repository(path)
    if not (path / "HEAD").is_file():
        path.mkdir(parents=True, exist_ok=True)
        store.run("init", "--quiet", "--bare")
        store.run("remote", "add", "--", "origin", url)
    # A pull request may point at a commit that is on no branch.
    for wanted in (["--tags", "origin"], ["origin", f"{commit}:refs/kept/{commit}"]):
        if not store.find_commit(commit):
            store.run("fetch", "--quiet", "--force", *wanted, env=env)
    return store
