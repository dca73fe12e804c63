"""Head against base: what differs, which cases that reaches, their samples, and their results."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from fnmatch import fnmatchcase

from asvbot import interruption
from asvbot.errors import AsvbotError
from asvbot.measure.fallbacks import with_fallback_findings
from asvbot.measure.former_suite import Results, second_look, share_of_first_look
from asvbot.measure.inspection.calls import Inspection
from asvbot.measure.inspection.findings import by_operation, with_findings
from asvbot.measure.inspection.memory import memory_findings
from asvbot.measure.opening import OpenSuite
from asvbot.measure.results import Result, case_from
from asvbot.measure.runner import Runner
from asvbot.measure.schedule.evidence import Evidence
from asvbot.measure.schedule.journal import Journal, open_journal
from asvbot.measure.session import Session
from asvbot.measure.suite.matching import Candidate
from asvbot.model import Case, Verdict
from asvbot.plan.differences import Differences, Place
from asvbot.plan.reach import UNTRACED, Reach

_CLOCKS = {"sm_clock", "memory_clock"}
_MAY_PASS = (Verdict.UNCHANGED, Verdict.UNAFFECTED, Verdict.INCONCLUSIVE)


def compare_cases(session: Session, suite: OpenSuite) -> Results:
    selection, journals = suite.selection, []
    with ExitStack() as held:

        def compare(
            runner: Runner, candidates: Sequence[Candidate], references: Sequence[Candidate] = ()
        ) -> Results:
            journals.append(held.enter_context(open_journal(_identity(session, suite, candidates))))
            return _compare(session, runner, candidates, references, journals[-1])

        sooner = suite.runner.for_a_share(share_of_first_look(selection))
        first, families = compare(sooner, selection.candidates, selection.references)
        removed = [Result(each.case, each) for each in selection.removed]
        results, more = second_look([*first, *removed], session.project, suite.runner, compare)
        for journal in journals if not interruption.received() else ():
            journal.discard()
    shard = {"shard": str(selection.shard or "")}
    return results, [family.model_copy(update=shard) for family in (*families, *more)]


def _compare(
    session: Session,
    runner: Runner,
    candidates: Sequence[Candidate],
    references: Sequence[Candidate],
    journal: Journal,
) -> Results:
    launchers, settings = runner.launchers, session.settings
    runner.observer.stage("Running each case once")
    differences = _differences(session, runner, candidates)
    inspections = runner.inspect(candidates, _worth_tracing(differences))
    require_backends(inspections, settings.require_backends)
    siblings = by_operation(with_references(inspections, references, runner))
    grown = memory_findings(
        inspections, launchers, runner.deadline.share(0.25), settings.memory_threshold
    )

    evidence = {
        each: _evidence(each, differences, session) for each in inspections if not each.is_skipped
    }
    timed = [each for each in evidence.values() if not each.agreeing_pairs]
    _announce(timed, len(evidence), journal.restore(timed), runner)

    def doubt(candidate: Candidate) -> str:
        if session.options.conditions and len({*session.project.commits.values()}) == 1:
            return ""
        site = candidate.targets["head"].site
        return launchers.origins[site].doubt(launchers.sites[site])

    def after_visit(own: Evidence) -> None:
        # Pairs of one code against itself must not reach a later run that has been put right.
        if not doubt(own.candidate):
            journal.note(own)

    # The last doubtful cases would otherwise leave no time for the fallbacks.
    has_kernels = any(a.kernels for each in inspections for a in each.accounts.values())
    families = runner.for_a_share(0.9 if has_kernels else 1).sample(timed, after_visit)

    results = []
    for inspection in inspections:
        own = evidence.get(inspection)
        candidate = own.candidate if own else inspection.candidate
        case = case_from(own) if own else candidate.failing(inspection.faults)
        if case.pairs and case.verdict in _MAY_PASS and (reason := doubt(candidate)):
            raise AsvbotError(reason)
        case = case.with_findings(*grown.get(inspection.candidate, ()))
        results.append(Result(with_findings(case, inspection, siblings[case.operation]), candidate))
    return with_fallback_findings(results, inspections, runner), families


def time_affected(session: Session, runner: Runner, candidates: Sequence[Candidate]) -> list[Case]:
    """Their times alone, with none of the other checks."""
    differences = _differences(session, runner, candidates)
    inspections = runner.inspect(candidates, _worth_tracing(differences))
    evidence = [_evidence(e, differences, session) for e in inspections if not e.is_skipped]
    runner.sample([each for each in evidence if not each.agreeing_pairs])
    return [case_from(each) for each in evidence]


def require_backends(inspections: Sequence[Inspection], backends: Sequence[str]) -> None:
    for backend in backends:
        own = [each for each in inspections if each.candidate.case.backend == backend]
        own = [each for each in own if each.accounts or each.faults]
        if own and all(each.is_skipped for each in own):
            reason = own[0].faults["head"].detail
            raise AsvbotError(f"The settings require the backend {backend!r}. {reason}")


def with_references(
    inspections: Sequence[Inspection], references: Sequence[Candidate], runner: Runner
) -> list[Inspection]:
    has_outputs = any(a.outputs for each in inspections for a in each.accounts.values())
    return [*inspections, *runner.inspect(references if has_outputs else ())]


def _differences(
    session: Session, runner: Runner, candidates: Sequence[Candidate]
) -> Mapping[str, Differences]:
    """By site. None are needed where every case is to be timed."""
    wanted = session.options.affected_only
    if not (session.settings.affected_only if wanted is None else wanted):
        return {}
    if session.options.conditions:  # No trace shows what a variable or an interpreter reaches.
        return {}
    found = {}
    for name in {each.targets["head"].site for each in candidates}:
        sites = runner.launchers.sites[name]
        places = {s: Place(e.build, e.workspace, e.own_files) for s, e in sites.items()}
        found[name] = Differences(session.project, places)
        if everywhere := found[name].everywhere:
            runner.observer.stage(f"Every case is timed, since {everywhere} differs")
    return found


def _worth_tracing(differences: Mapping[str, Differences]) -> Mapping[str, Differences]:
    return {site: each for site, each in differences.items() if not each.everywhere}


def _evidence(
    inspection: Inspection, differences: Mapping[str, Differences], session: Session
) -> Evidence:
    reach, own = inspection.reach, differences.get(inspection.candidate.targets["head"].site)
    if own and own.everywhere:
        reach = Reach(f"{own.everywhere} differs")
    if inspection.failures and not reach.reason:
        reach = Reach("it fails")
    if path := _ruled_in_by(inspection.candidate.case, session):
        reach = Reach(f"the settings name it for {path}")
    return Evidence(inspection.candidate, reach=reach, short_pair=inspection.short_pair)


def _ruled_in_by(case: Case, session: Session) -> str:
    rules = (files for files, cases in session.settings.paths.items() if cases.search(case.label))
    paths = (p for files in rules for p in session.project.changed_paths if fnmatchcase(p, files))
    return next(paths, "")


def _announce(timed: Sequence[Evidence], cases: int, resumed_pairs: int, runner: Runner) -> None:
    for each in (each for each in timed if each.reach is not UNTRACED):
        reason = each.reach.reason or "no short pair shows that it is unaffected"
        runner.observer.note(f"{each.candidate.case.label} is timed: {reason}.")
    for each in (each for each in timed if each.candidate.setups != "each"):
        way = {"once": "repeats its call", "fork": "makes each call in a fork"}[
            each.candidate.setups
        ]
        runner.observer.note(f"{each.candidate.case.label} {way}, with no setup in between.")
    if timed:
        runner.observer.stage(f"Timing {len(timed)} of {cases} cases")
    if resumed_pairs:
        runner.observer.stage(f"Resuming an interrupted run, with its {resumed_pairs} pairs")


def _identity(session: Session, suite: OpenSuite, candidates: Sequence[Candidate]) -> object:
    """Equal for two runs whose samples may be pooled."""
    sides, config = session.sides, session.project.config
    wheels = [each.wheel_content for each in sides.values()]
    installs = (each for pair in suite.installs.builds.values() for each in pair.values())
    packages = [
        {n: p.version for n, p in sorted(each.manifest.packages.items())} for each in installs
    ]
    options = replace(session.options, wheels={}, verbose=False)
    rules = options, session.settings, config.build_recipe, config.launch_method
    code = session.project.commits, wheels, packages, session.workspaces["head"].fingerprint()
    machine = session.machine.model_dump(exclude={"cards": {"__all__": _CLOCKS}})
    sites = sorted({target.site for each in candidates for target in each.targets.values()})
    return code, rules, sites, machine, sorted(sides["head"].environ.items())
