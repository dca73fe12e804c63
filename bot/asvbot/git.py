"""The git operations we need. None of them changes a user's repository."""

import os
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from asvbot.errors import AsvbotError, UsageError

# Set when a hook calls us; they would point every command at the hook's repository.
_REPOSITORY_OVERRIDES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")


class GitError(AsvbotError):
    pass


@dataclass(frozen=True)
class Repository:
    path: Path

    @classmethod
    def containing(cls, path: Path) -> "Repository":
        try:
            return cls(Path(cls(path).run("rev-parse", "--show-toplevel").rstrip("\n")))
        except GitError as error:
            raise UsageError(
                f"{path} is not in a git repository that can be read. {error}"
            ) from error

    def run(self, *arguments: str, env: Mapping[str, str] | None = None) -> str:
        inherited = {k: v for k, v in os.environ.items() if k not in _REPOSITORY_OVERRIDES}
        try:
            done = subprocess.run(
                ["git", "-C", str(self.path), *arguments],
                env={**inherited, "GIT_TERMINAL_PROMPT": "0", **(env or {})},
                stdin=subprocess.DEVNULL,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
            )
        except FileNotFoundError as error:
            raise UsageError("git is not installed, or is not on PATH.") from error
        if done.returncode:
            raise GitError(f"git {arguments[0]} failed: {done.stderr.strip()}")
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

    def merge_base(self, base: str, head: str) -> str:
        try:
            return self.run("merge-base", base, head).strip()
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
        blob = self.object_id(f"{commit}:{path}")
        return self.run("cat-file", "blob", blob) if blob else None

    def has_uncommitted_changes(self) -> bool:
        return bool(self.run("--no-optional-locks", "status", "--porcelain", "-uno"))

    def check_out(self, commit: str, destination: Path) -> Path:
        self.run("clone", "--quiet", "--shared", "--no-checkout", ".", str(destination))
        Repository(destination).run("checkout", "--quiet", "--detach", commit)
        return destination
