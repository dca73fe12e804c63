"""A run that the rules have allowed. The service stores it, and the Action's jobs pass it on."""

from collections.abc import Mapping

from asvbot.commands.job import Job, Watch
from asvbot.config.options import Options
from asvbot.errors import AsvbotError, UsageError
from asvbot.host import disk
from asvbot.host.credentials import redacted
from asvbot.model import Frozen, Hardware, Report, Shard, Size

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
    # By the hardware that runs them.
    backends: Mapping[Hardware, tuple[str, ...]] = {}
    size: Size = Size.QUICK
    base: str = ""
    explain: bool = False
    # For the Action: the number of CPU jobs, and the commit whose cache suits them best.
    shards: int = 1
    merge_base: str = ""

    @property
    def is_partial(self) -> bool:
        """It answers a narrower question than whether the pull request may merge."""
        return bool(self.bench or self.backends or self.base)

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
            backends=self.backends.get(hardware, ()),
            size=self.size,
            hardware=hardware,
            sandbox=sandbox,
            explain=self.explain,
            shard=shard,
        )
        try:
            return Job(*where, self.commit, self.base, credentials, self.is_fork).run(
                options, watch
            )
        except (AsvbotError, OSError) as error:
            is_mistyped = self.is_partial and isinstance(error, UsageError)
            return REFUSED * is_mistyped + redacted(disk.explained(error))
