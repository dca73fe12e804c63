"""The git operations we need."""

import os
import re
import subprocess
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from asvbot.errors import AsvbotError, UsageError

# Set when a hook calls us; they would point every command at the hook's repository.
_REPOSITORY_OVERRIDES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")
# The same content then makes the same commit, whose build is found in the cache.
FIXED_IDENTITY = {
    f"GIT_{role}_{field}": value
    for role in ("AUTHOR", "COMMITTER")
    for field, value in {"NAME": "asvbot", "EMAIL": "", "DATE": "1735689600 +0000"}.items()
}


class GitError(AsvbotError):
    pass


@dataclass(frozen=True)
class Repository:
    path: Path

    @classmethod
    def containing(cls, path: Path) -> "Repository":
        try:
            top = cls(path).run("rev-parse", "--show-toplevel", errors="surrogateescape")
            return cls(Path(top.rstrip("\n")))
        except GitError as error:
            raise UsageError(
                f"{path} is not in a git repository that can be read. {error}"
            ) from error

    @classmethod
    def empty(cls, path: Path, url: str) -> "Repository":
        """A new one, with that `origin`."""
        path.mkdir()
        clone = cls(path)
        clone.run("init", "--quiet")
        clone.run("remote", "add", "--", "origin", url)
        return clone

    @classmethod
    def fetched(
        cls, path: Path, url: str, refs: Iterable[str], credentials: Mapping[str, str]
    ) -> "Repository":
        """A new one, with those refs under their own names and nothing checked out."""
        clone, specs = cls.empty(path, url), (f"+{ref}:{ref}" for ref in refs)
        clone.run("fetch", "--quiet", "--update-head-ok", "origin", *specs, env=credentials)
        return clone

    def run(
        self, *arguments: str, env: Mapping[str, str] | None = None, errors: str = "replace"
    ) -> str:
        inherited = {k: v for k, v in os.environ.items() if k not in _REPOSITORY_OVERRIDES}
        try:
            done = subprocess.run(
                ["git", "-C", str(self.path), *arguments],
                env={**inherited, "GIT_TERMINAL_PROMPT": "0", **(env or {})},
                stdin=subprocess.DEVNULL,
                capture_output=True,
                encoding="utf-8",
                errors=errors,
            )
        except FileNotFoundError as error:
            raise UsageError("git is not installed, or is not on PATH.") from error
        if done.returncode:
            command = next(word for word in arguments if word[0] != "-" and "=" not in word)
            raise GitError(f"git {command} failed: {done.stderr.strip()}")
        return done.stdout

    def object_id(self, revision: str) -> str | None:
        try:
            return self.run("rev-parse", "--verify", "--end-of-options", revision).strip()
        except GitError:
            return None

    def find_commit(self, ref: str) -> str | None:
        """A CI checkout often has the base branch only as `origin/NAME`."""
        return self.object_id(f"{ref}^{{commit}}") or self.object_id(f"origin/{ref}^{{commit}}")

    def commit(self, ref: str) -> str:
        if commit := self.find_commit(ref):
            return commit
        raise UsageError(f"Unknown ref {ref!r} in {self.path}. Check its spelling, or fetch it.")

    def default_branch(self) -> str:
        """The likeliest, without asking the remote."""
        with suppress(GitError):
            named = self.run("symbolic-ref", "refs/remotes/origin/HEAD")
            return named.strip().removeprefix("refs/remotes/origin/")
        usual = next(filter(self.find_commit, ("main", "master", "trunk", "develop")), None)
        return usual or self.run("branch", "--show-current").strip() or "main"

    def merge_base(self, base: str, head: str, *more: str) -> str:
        """With `more`, it is that of `base` and a merge of all the others."""
        try:
            return self.run("merge-base", base, head, *more).strip()
        except GitError as error:
            shallow = self.run("rev-parse", "--is-shallow-repository").strip() == "true"
            hint = " The clone is shallow: run `git fetch --unshallow`." if shallow else ""
            raise UsageError(f"{base[:8]} and {head[:8]} share no history.{hint}") from error

    def files(self, commit: str) -> dict[str, str]:
        """Every path in the commit, with the id of its content."""
        listing = self.run("ls-tree", "-r", "-z", "--full-tree", commit)
        entries = (entry.split("\t", 1) for entry in listing.split("\0") if entry)
        return {path: details.split()[2] for details, path in entries}

    def read(self, commit: str, path: str) -> str | None:
        """None for anything but a file: a folder and a submodule too."""
        with suppress(GitError):
            return self.run("cat-file", "blob", f"{commit}:{path}")
        return None

    def size(self, commit: str, path: str) -> int:
        with suppress(GitError):
            return int(self.run("cat-file", "-s", f"{commit}:{path}"))
        return 0

    def grep(self, commit: str, pattern: str, *paths: str) -> list[str]:
        """The files that match an extended regular expression."""
        with suppress(GitError):  # That is how it says that none does.
            found = self.run("grep", "-zlIE", "--full-name", "-e", pattern, commit, "--", *paths)
            return [each.partition(":")[2] for each in found.split("\0") if each]
        return []

    def changed_paths(self, base: str, head: str) -> list[str]:
        listing = self.run("diff", "--name-only", "--no-renames", "-z", base, head, "--")
        return list(filter(None, listing.split("\0")))

    def changed_lines(self, base: str, head: str, path: str) -> list[int]:
        """As head numbers them. A deletion counts as the line before it."""
        patch = self.run("diff", "--no-ext-diff", "-U0", base, head, "--", f":(top,literal){path}")
        hunks = re.findall(r"^@@ \S+ \+(\d+)(?:,(\d+))? @@", patch, re.MULTILINE)
        return [int(at) + n for at, count in hunks for n in range(int(count or 1) or 1)]

    def first_parents(self, *revisions: str) -> list[str]:
        """Oldest first."""
        return self.run("rev-list", "--first-parent", "--reverse", *revisions, "--").split()

    def first_parent_log(self, commit: str) -> dict[str, tuple[str, str]]:
        """The day on which each commit was made, and its subject."""
        log = self.run("rev-list", "--first-parent", "--format=%x00%H %cs %s%x00", commit, "--")
        lines = (line.split(" ", 2) for line in log.split("\0")[1::2])
        return {name: (day, subject) for name, day, subject in lines}

    def nearest_tag(self, commit: str) -> str:
        with suppress(GitError):
            return self.run("describe", "--tags", "--abbrev=0", commit).strip()
        return ""

    def parents(self, commit: str) -> list[str]:
        return self.run("rev-parse", f"{commit}^@").split()

    def untracked(self) -> list[str]:
        """What a checkout lacks of the working tree: ignored paths and submodules too."""
        others = self.run("ls-files", "-z", "--others", "--directory", errors="surrogateescape")
        staged = self.run("ls-files", "-z", "--stage", errors="surrogateescape").split("\0")
        submodules = [entry.partition("\t")[2] for entry in staged if entry.startswith("160000")]
        return [*filter(None, others.split("\0")), *submodules]

    def has_uncommitted_changes(self) -> bool:
        return bool(self.run("--no-optional-locks", "status", "--porcelain", "-uno"))

    def commit_working_tree(self, copy: Path, index: Path) -> tuple["Repository", str]:
        """As a commit in `copy`, a bare repository that borrows this one's objects."""
        status = self.run("--no-optional-locks", "status", "--porcelain=v2", "-uno", "-z")
        if edited := re.search(r"(?:^|\0)1 .. S.M. (?:\S+ ){5}([^\0]+)", status):
            raise UsageError(
                f"The submodule {edited[1]} has uncommitted changes. Commit them there."
            )
        copy.mkdir(parents=True, exist_ok=True)
        bare = Repository(copy)
        bare.run("init", "--quiet", "--bare")
        (copy / "objects/info/alternates").write_text(f"{self.git_folder / 'objects'}\n", "utf-8")
        # A build may take its version from them.
        tags = ["--update-shallow", str(self.path), "+refs/tags/*:refs/tags/*"]
        bare.run("fetch", "--quiet", "--prune", *tags)
        env = {"GIT_INDEX_FILE": str(index), "GIT_OBJECT_DIRECTORY": str(copy / "objects")}
        env |= FIXED_IDENTITY
        self.run("read-tree", "HEAD", env=env)
        self.run("add", "--all", env=env)
        tree = self.run("write-tree", env=env).strip()
        options = ["--no-gpg-sign", "-p", "HEAD", "-m", "Uncommitted changes"]
        commit = self.run("commit-tree", tree, *options, env=env).strip()
        bare.run("update-ref", "HEAD", commit)
        return bare, commit

    @property
    def git_folder(self) -> Path:
        folder = self.run("rev-parse", "--path-format=absolute", "--git-common-dir")
        return Path(folder.rstrip("\n"))

    @property
    def origin(self) -> str:
        """Its address, if there is one."""
        url = self.setting("remote.origin.url")
        return url if ":" in url or not url else str(self.path / url)

    def setting(self, key: str, blob: str = "") -> str:
        with suppress(GitError):
            return self.run("config", *["--blob", blob] * bool(blob), "--get", key).strip()
        return ""

    def gitlinks(self, commit: str) -> dict[str, str]:
        """Each submodule's commit, by its folder."""
        with suppress(GitError):
            listing = self.run("ls-tree", "-r", "-d", "-z", "--full-tree", commit).split("\0")
            entries = (entry.split("\t", 1) for entry in listing if entry.startswith("160000"))
            return {path: details.split()[2] for details, path in entries}
        return {}
