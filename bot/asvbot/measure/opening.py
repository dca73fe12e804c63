"""The way in: two commits are built and their cases listed, ready to be run."""

import re
import shlex
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path

from asvbot.config.attributes import TIMING
from asvbot.config.criteria import Criteria
from asvbot.errors import AsvbotError
from asvbot.install.arrival import not_installed
from asvbot.install.environments import Installs, install
from asvbot.measure.process.deadline import Deadline
from asvbot.measure.process.interpreter import Site
from asvbot.measure.process.launchers import Launchers
from asvbot.measure.process.origins import Origins
from asvbot.measure.runner import Runner
from asvbot.measure.sampling.cores import lanes, this_thread_on
from asvbot.measure.session import Session
from asvbot.measure.suite.discovery import Listing, discover
from asvbot.measure.suite.identity import has_unmatched_values
from asvbot.measure.suite.matching import Suites, former_site
from asvbot.measure.suite.selection import Selection, select
from asvbot.model import SIDES, NotInstalled, Revision, SideName
from asvbot.project.commits import Project
from asvbot.project.surroundings import own_files
from asvbot.project.workspace import Workspace

_TIMING_OPTIONS = ("--codspeed", "--benchmark-")
_STARTS_PROCESS = re.compile(r"timeraw|subprocess|multiprocessing|ProcessPool|os\.system")
_GIL_BACK = (
    "On {side}, free-threaded Python ran with the GIL on, as it does once an extension needs it. "
    "To keep it off: --{side}-env PYTHON_GIL=0"
)
_TAKING_TURNS = (
    "The GPU is in exclusive-process mode, so base and head took turns, and only larger changes "
    "get a verdict. To pair them: nvidia-smi --compute-mode=DEFAULT, or for a suite that needs "
    "no GPU, an empty CUDA_VISIBLE_DEVICES."
)


@dataclass(frozen=True)
class OpenSuite:
    session: Session
    installs: Installs
    # One for each environment.
    listings: Sequence[Suites]
    selection: Selection
    runner: Runner

    def warnings(self) -> tuple[str, ...]:
        session = self.session
        lines = [*session.withheld(self.runner.launchers.unset), *self.installs.warnings]
        for origins in self.runner.launchers.origins.values():
            lines += (_GIL_BACK.format(side=side) for side in sorted(origins.with_gil_back))
        return tuple(dict.fromkeys(lines + [_TAKING_TURNS] * session.takes_turns_on_card))

    def not_installed(self) -> tuple[NotInstalled, ...]:
        """Going by what the cases have imported so far."""
        # What another process imports is not seen.
        is_seen = not any(_STARTS_PROCESS.search(c.entry.code) for c in self.selection.candidates)
        found: list[NotInstalled] = []
        for name, pair in self.installs.builds.items():
            origins = map(self.runner.launchers.origins.get, (name, former_site(name)))
            imported = {module for each in origins if each for module in each.modules}
            found += not_installed(self.session.project, pair, imported if is_seen else None)
        return tuple(dict.fromkeys(found))


@contextmanager
def open_suite(
    session: Session, with_former_suite: bool = True, deadline: Deadline | None = None
) -> Iterator[OpenSuite]:
    """With no `deadline`, the budget starts once the cases are listed."""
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
        selection = select(suites, session.options, criteria, session.machine.name)
        if session.takes_turns_on_card:
            selection = selection.apart_on_card(session.settings.gpu_backends)
        in_lanes = lanes(session.settings.lanes)
        runner = Runner(
            launchers, installs.redraw, in_lanes, observer, deadline or session.budget()
        )
        if shard := session.options.shard:
            # The shards together may raise no more false alarms than one run.
            selection, runner = (
                selection.of_shard(shard),
                runner.for_a_share(of_risk=1 / shard.count),
            )
        yield OpenSuite(session, installs, suites, selection, runner)


@contextmanager
def open_suite_between(
    session: Session, base: str, head: str, deadline: Deadline, bench: Sequence[str] = ()
) -> Iterator[OpenSuite]:
    """Two other commits, with the same suite."""
    commits, own, options = {"base": base, "head": head}, session.project.commits, session.options
    wheels = {side: file for side, file in options.wheels.items() if own[side] == commits[side]}
    with tempfile.TemporaryDirectory(dir=session.project.scratch) as scratch:
        revisions = Revision(commit=base), Revision(commit=head)
        project = replace(
            session.project, base=revisions[0], head=revisions[1], scratch=Path(scratch)
        )
        options = replace(options, wheels=wheels, shard=None)
        options = replace(options, bench=bench, cases=()) if bench else options
        with open_suite(
            replace(session, project=project, options=options), False, deadline
        ) as suite:
            yield suite


def _sites(
    project: Project, installs: Installs, workspaces: Mapping[SideName, Workspace]
) -> dict[str, dict[SideName, Site]]:
    own = {s: own_files(project, s, w.commit) if w.commit else {} for s, w in workspaces.items()}
    return {
        name: {
            side: Site(builds[side], workspaces[side], project.scratch / f"home-{side}", own[side])
            for side in SIDES
        }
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
