"""The way in: two commits are built and their cases listed, ready to be inspected and sampled."""

import re
import shlex
import statistics
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path

from asvbot.config.attributes import TIMING
from asvbot.config.criteria import Criteria
from asvbot.errors import AsvbotError
from asvbot.install.arrival import not_installed
from asvbot.install.environments import Installs, install
from asvbot.measure.inspection.calls import Inspection, inspect_all
from asvbot.measure.inspection.rehearsal import rehearse
from asvbot.measure.process.deadline import Deadline
from asvbot.measure.process.interpreter import Site
from asvbot.measure.process.launchers import Launchers
from asvbot.measure.process.origins import Origins
from asvbot.measure.sampling.cores import lanes, this_thread_on
from asvbot.measure.sampling.sampler import ProcessSampler
from asvbot.measure.sampling.visit import Visit
from asvbot.measure.schedule.rounds import Schedule
from asvbot.measure.schedule.state import CaseState
from asvbot.measure.session import Session
from asvbot.measure.suite.discovery import Listing, discover
from asvbot.measure.suite.identity import has_unmatched_values
from asvbot.measure.suite.matching import Candidate, Suites, former_site
from asvbot.measure.suite.selection import select
from asvbot.measure.suite.shards import share_of
from asvbot.model import SIDES, Case, Family, NotInstalled, Revision, Shard, SideName
from asvbot.project.commits import Project
from asvbot.project.surroundings import own_files
from asvbot.project.workspace import Workspace

_TIMING_OPTIONS = ("--codspeed", "--benchmark-")
_STARTS_PROCESS = re.compile(r"timeraw|subprocess|multiprocessing|ProcessPool|os\.system")
_TAKING_TURNS = (
    "The GPU is in exclusive-process mode, so base and head took turns, and only larger changes "
    "get a verdict. To pair them: nvidia-smi --compute-mode=DEFAULT, or for a suite that needs "
    "no GPU, an empty CUDA_VISIBLE_DEVICES."
)


@dataclass(frozen=True)
class Run:
    session: Session
    installs: Installs
    launchers: Launchers
    suites: Sequence[Suites]
    # The selected cases that can be run; those that cannot, with their verdicts; and the cases
    # that a filter left out, but that outputs are checked against.
    candidates: Sequence[Candidate]
    settled: Sequence[Case]
    references: Sequence[Candidate]
    deadline: Deadline
    # Those that only base's suite, or only base's build, has.
    removed: Sequence[Candidate] = ()
    shard: Shard | None = None
    # Of the false-alarm rate.
    share_of_risk: float = 1.0

    @property
    def warnings(self) -> tuple[str, ...]:
        installs, withheld = self.installs, self.session.withheld(self.launchers.unset)
        lines = [*withheld, *installs.warnings]
        return tuple(dict.fromkeys(lines + [_TAKING_TURNS] * self.session.takes_turns_on_card))

    @property
    def not_installed(self) -> tuple[NotInstalled, ...]:
        """Going by what the cases have imported so far."""
        # What another process imports is not seen.
        is_seen = not any(_STARTS_PROCESS.search(each.entry.code) for each in self.candidates)
        found: list[NotInstalled] = []
        for name, pair in self.installs.builds.items():
            origins = [
                o for site, o in self.launchers.origins.items() if site in (name, former_site(name))
            ]
            imported = {module for each in origins for module in each.modules}
            found += not_installed(self.session.project, pair, imported if is_seen else None)
        return tuple(dict.fromkeys(found))

    def narrowed_to(self, shard: Shard) -> "Run":
        listed = [*(each.case for each in (*self.candidates, *self.removed)), *self.settled]
        shard, own = share_of(shard, (case for case in listed if not case.is_environment))
        return replace(
            self,
            candidates=[each for each in self.candidates if each.case.operation in own],
            settled=[c for c in self.settled if c.is_environment or c.operation in own],
            references=[each for each in self.references if each.case.operation in own],
            removed=[each for each in self.removed if each.case.operation in own],
            shard=shard,
            # The shards together may raise no more false alarms than one run.
            share_of_risk=1 / shard.count,
        )

    def rehearsed(self) -> "Run":
        if not self.session.project.test_files:
            return self
        self.session.observer.stage("Running each test once")
        return replace(self, candidates=rehearse(self.candidates, self.launchers, self.deadline))

    def inspect(self, traced: Sequence[str] = ()) -> dict[Candidate, Inspection]:
        """`traced` has the paths whose running is to be noted."""
        self.session.observer.stage("Recording kernels and outputs")
        found = inspect_all(self.candidates, replace(self.launchers, traced=traced), self.deadline)
        for backend in self.session.settings.require_backends:
            own = [each for each in found.values() if each.candidate.case.backend == backend]
            own = [each for each in own if each.accounts or each.faults]
            if own and all(each.is_skipped for each in own):
                reason = own[0].faults["base"].detail
                raise AsvbotError(f"The settings require the backend {backend!r}. {reason}")
        if any(account.outputs for each in found.values() for account in each.accounts.values()):
            found |= inspect_all(self.references, self.launchers, self.deadline)
        return found

    def sample(
        self,
        states: Sequence[CaseState],
        share_of_risk: float = 1.0,
        after_visit: Callable[[CaseState], None] = lambda state: None,
        waiting: int = 0,
    ) -> list[Family]:
        """Until each case has its verdict, or the time is up. `waiting` cases will follow."""
        observer = self.session.observer

        def note(state: CaseState, visit: Visit) -> None:
            after_visit(state)
            observer.note(_describe(state, visit))

        sampler = ProcessSampler(
            self.launchers, self.installs.redraw, lanes(self.session.settings.lanes)
        )
        risk = share_of_risk * self.share_of_risk
        schedule = Schedule(states, sampler, self.deadline, risk, note, observer.progress, waiting)
        families = schedule.run()
        return [family.model_copy(update={"shard": str(self.shard or "")}) for family in families]

    def measure(self, candidates: Sequence[Candidate]) -> list[Case]:
        states = [CaseState(candidate) for candidate in candidates]
        self.sample(states)
        return [state.result() for state in states]

    def on_head_alone(self) -> "Run":
        """With head's build on both sides."""
        sites = {
            name: {side: replace(both["head"], workspace=both[side].workspace) for side in SIDES}
            for name, both in self.launchers.sites.items()
        }
        origins = {name: Origins([]) for name in sites}
        return replace(self, launchers=replace(self.launchers, sites=sites, origins=origins))


@contextmanager
def open_run(session: Session, with_former_suite: bool = True) -> Iterator[Run]:
    project, observer = session.project, session.observer
    observer.stage(
        f"Building {' and '.join(dict.fromkeys(c[:8] for c in project.commits.values()))}"
    )
    cores, timeout = map(session.attributes.get, ("cpu_affinity", "timeout"))
    with (
        install(project, session.sides, observer.stage) as installs,
        this_thread_on(cores) if cores else nullcontext(),
    ):
        observer.stage("Listing the suite")
        sites = _sites(project, installs, session.workspaces)
        environments = list(sites)
        if with_former_suite and project.may_change_suite():
            former = session.lay_out("base", *(f"former-{side}" for side in SIDES))
            both = _sites(project, installs, dict(zip(SIDES, former, strict=True)))
            sites |= {former_site(name): each for name, each in both.items()}
        origins = {name: Origins(project.packages) for name in sites}
        method = session.options.launch_method or project.config.launch_method
        attributes = {name: value for name, value in session.attributes.items() if name in TIMING}
        launchers = Launchers(sites, origins, method, observer.note, attributes)
        usual = session.default_timeout
        suites = [
            Suites(name, usual, timeout, *_listings(launchers, name)) for name in environments
        ]
        has_former = with_former_suite and any(suite.former.entries for suite in suites)
        if not (has_former or any(suite.head.entries for suite in suites)):
            skips = suites[0].head.lookalikes if project.test_files else {}
            error = next(iter((suites[0].head.errors or skips).values()), None)
            raise AsvbotError(_why_empty(session, error))
        for file in filter(None, (suite.common_file for suite in suites)):
            observer.note(f"The sides run one after the other, since the imports write {file}.")
        config = project.config_for_thresholds()
        criteria = Criteria(session.settings, config, session.options.threshold)
        selected, references = select(suites, session.options, criteria, session.machine.name)
        if session.takes_turns_on_card:
            selected, references = (
                _apart_on_card(each, session) for each in (selected, references)
            )
        candidates = [each for each in selected if each.targets]
        removed = [each for each in selected if each.former and not each.targets]
        settled = [each.case for each in selected if not (each.targets or each.former)]
        settled[:0], deadline = installs.failures, session.deadline
        yield Run(
            session, installs, launchers, suites, candidates, settled, references, deadline, removed
        )


@contextmanager
def open_run_between(
    session: Session, base: str, head: str, bench: Sequence[str] = ()
) -> Iterator[Run]:
    """Two other commits, with the same suite and the same deadline."""
    commits, own, options = {"base": base, "head": head}, session.project.commits, session.options
    wheels = {side: file for side, file in options.wheels.items() if own[side] == commits[side]}
    with tempfile.TemporaryDirectory(dir=session.project.scratch) as scratch:
        revisions = Revision(commit=base), Revision(commit=head)
        project = replace(
            session.project, base=revisions[0], head=revisions[1], scratch=Path(scratch)
        )
        options = replace(options, wheels=wheels, bench=bench or options.bench)
        with open_run(replace(session, project=project, options=options), False) as run:
            yield replace(run, deadline=session.deadline).rehearsed()


def _sites(
    project: Project, installs: Installs, workspaces: Mapping[SideName, Workspace]
) -> dict[str, dict[SideName, Site]]:
    own = {s: own_files(project, s, w.commit) if w.commit else {} for s, w in workspaces.items()}
    return {
        name: {side: Site(builds[side], workspaces[side], own[side]) for side in SIDES}
        for name, builds in installs.builds.items()
    }


def _why_empty(session: Session, error: str | None) -> str:
    if not (tests := session.workspaces["head"].tests):
        problem = f"does not import on head:\n\n{error}" if error else "has no benchmarks."
        return f"The suite in {session.workspaces['head'].suite_path} {problem}".strip()
    command = shlex.join(["pytest", *tests.paths, *tests.arguments])
    if not error:
        return f"`{command}` collects no benchmark on head. Give it other arguments: --pytest-args"
    text = f"`{command}` collects no benchmark on head:\n\n{error}"
    # A dotted name is missing from a package that is there. An option of the user's may be a typo.
    modules = set(re.findall(r"No module named '(\w+)'", error)) - {*session.project.packages}
    unknown = "".join(re.findall(r"unrecognized arguments:(.*)", error)).split()
    options = [o for o in unknown if o not in tests.arguments or o.startswith(_TIMING_OPTIONS)]
    if modules or options or re.search("Missing required plugins|Unknown config option", error):
        text += "\n\nA package is missing. Name it with --extra, --group or --requirements."
    return text


def _apart_on_card(candidates: Sequence[Candidate], session: Session) -> list[Candidate]:
    """All but those whose backend is known to run on the CPU."""
    may_use_card = ("", *session.settings.gpu_backends)

    def apart(each: Candidate) -> Candidate:
        return replace(each.but(sides_meet=True), former=each.former and apart(each.former))

    return [apart(c) if c.case.backend in may_use_card else c for c in candidates]


def _listings(
    launchers: Launchers, environment: str
) -> tuple[Listing, Listing, Listing, Listing, Listing]:
    def listed(site: str) -> tuple[Listing, Listing]:
        with launchers.open(site, Deadline()) as launcher:
            listings = discover(launcher)
        return listings["base"], listings["head"]

    base, head = listed(environment)
    former, again = (base, head), head
    if former_site(environment) in launchers.sites:
        former = listed(former_site(environment))
    if has_unmatched_values(base, head) or has_unmatched_values(former[0], head):
        again = listed(environment)[1]
    return base, head, *former, again


def _describe(state: CaseState, visit: Visit) -> str:
    name = " in ".join(reversed(state.candidate.case.id))
    if visit.starts_over:
        return f"{name} starts again on every core, since some of its calls have helpers."
    if visit.faults or (pair := visit.pair) is None:
        return "\n".join(
            f"{name} {'skips' if fault.skipped else 'fails'} on {side}: {fault.detail}"
            for side, fault in visit.faults.items()
        )
    base, head = statistics.median(pair.base), statistics.median(pair.head)
    cores = "one core" if pair.pinned else "every core"
    return (
        f"{name}, pair {len(state.pairs)}: base {base:.4g}, head {head:.4g}, from {len(pair.base)} "
        f"x {pair.calls} calls on {cores}, in {visit.seconds:.3f} s; {state.judgement.verdict}"
    )
