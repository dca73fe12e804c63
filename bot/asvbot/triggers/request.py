"""A run that the rules have allowed. The service stores it, and the Action's jobs pass it on."""

from collections.abc import Mapping

from asvbot.choices import Hardware, Size
from asvbot.commands.job import Job, Watch
from asvbot.config.options import Options
from asvbot.errors import AsvbotError, UsageError
from asvbot.github.pulls import Pull
from asvbot.host import disk
from asvbot.host.credentials import redacted
from asvbot.model import Frozen, Report, Shard

# How the result of a job starts whose filter or base was mistyped.
REFUSED = "Refused: "


class Request(Frozen):
    id: str
    repo: str
    number: int
    clone_url: str
    base_branch: str
    # The one commit that was approved, whatever the branch holds by the time it runs.
    commit: str
    is_fork: bool
    hardware: tuple[Hardware, ...] = (Hardware.CPU,)
    bench: tuple[str, ...] = ()
    cases: tuple[str, ...] = ()
    # By the hardware that runs them.
    backends: Mapping[Hardware, tuple[str, ...]] = {}
    size: Size = Size.QUICK
    base: str = ""
    explain: bool = False
    # For the Action: the number of CPU jobs.
    shards: int = 1
    # For a merge group: its ref, and its pull requests. `number` is the last of them.
    group: str = ""
    members: tuple[int, ...] = ()

    @classmethod
    def for_head(cls, identity: str, pull: Pull, shards: int) -> "Request":
        return cls(
            id=identity,
            repo=pull.repository.full_name,
            number=pull.number,
            clone_url=pull.clone_url,
            base_branch=pull.base_branch,
            commit=pull.head_commit,
            is_fork=pull.is_fork,
            shards=shards,
        )

    @property
    def is_partial(self) -> bool:
        """It answers a narrower question than whether the pull request may merge."""
        return bool(self.bench or self.cases or self.backends or (self.base and not self.group))

    def measure(
        self,
        hardware: Hardware,
        credentials: Mapping[str, str],
        sandbox: bool,
        watch: Watch = lambda seconds_left: None,
        shard: Shard | None = None,
    ) -> Report | str:
        """The report, or why there is none."""
        where = (self.repo, self.number, self.clone_url, self.base_branch)
        options = Options(
            bench=self.bench,
            cases=self.cases,
            backends=self.backends.get(hardware, ()),
            size=self.size,
            hardware=hardware,
            sandbox=sandbox,
            explain=self.explain,
            shard=shard,
        )
        try:
            job = Job(*where, self.commit, self.base, credentials, self.is_fork, self.group)
            return job.run(options, watch)
        except (AsvbotError, OSError) as error:
            is_mistyped = self.is_partial and isinstance(error, UsageError)
            return REFUSED * is_mistyped + redacted(disk.explained(error))
