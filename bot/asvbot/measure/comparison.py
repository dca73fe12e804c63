"""Head against base: inspects every case, samples those that the diff reaches, then the rest."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from asvbot import interruption
from asvbot.errors import AsvbotError
from asvbot.measure.fallbacks import with_fallback_findings
from asvbot.measure.former_suite import Results, first_looks_deadline, second_look
from asvbot.measure.inspection.calls import Inspection
from asvbot.measure.inspection.findings import by_operation, with_findings
from asvbot.measure.inspection.memory import memory_findings
from asvbot.measure.run import Run
from asvbot.measure.schedule.journal import Journal, open_journal
from asvbot.measure.schedule.state import CaseState
from asvbot.measure.session import Session
from asvbot.measure.suite.matching import Candidate
from asvbot.measure.suite.reach import Reach, reach_of
from asvbot.model import SIDES, Case, Family, Verdict

_CLOCKS = {"sm_clock", "memory_clock"}
_LEFT_OUT = "The diff does not reach it, and it was not timed."


def compare_cases(run: Run) -> Results:
    states = [CaseState(each) for each in run.candidates]
    with open_journal(_identity(run), states) as journal:
        cases, families = _compare(
            replace(run, deadline=first_looks_deadline(run)), states, journal
        )
        cases, more = second_look(run, cases, compare_cases)
        if not interruption.received():
            journal.discard()
    return cases, families + more


def _compare(run: Run, states: Sequence[CaseState], journal: Journal) -> Results:
    reach = _reach(run)
    inspections = run.inspect(traced=list(reach.functions) if reach else ())
    limit = run.session.settings.memory_threshold
    grown = memory_findings(inspections.values(), run.launchers, run.deadline.share(0.25), limit)
    states = [state for state in states if not inspections[state.candidate].is_skipped]
    affected = _affected(run, reach, inspections)
    needed = set(run.candidates) if reach and reach.is_guess else affected
    wanted = needed if _leaves_out(run.session) else set(run.candidates)
    has_kernels = any(a.kernels for each in inspections.values() for a in each.accounts.values())
    origins, sites = run.launchers.origins, run.launchers.sites

    def after_visit(state: CaseState) -> None:
        # Pairs of one code against itself must not reach a later run that has been put right.
        name = state.candidate.targets["head"].site
        if not origins[name].doubt(sites[name]):
            journal.note(state)

    # The last doubtful cases would otherwise leave no time for the fallbacks.
    sooner = replace(run, deadline=run.deadline.share(0.9 if has_kernels else 1))
    families = _sample_affected_first(sooner, states, affected, wanted, after_visit)
    timed = {state.candidate: _result(state, state.candidate in needed) for state in states}
    may_pass = (Verdict.UNCHANGED, Verdict.INCONCLUSIVE)
    passing = (each for each, case in timed.items() if case.pairs and case.verdict in may_pass)
    for name in {each.targets["head"].site for each in passing}:
        if doubt := origins[name].doubt(sites[name]):
            raise AsvbotError(doubt)

    siblings, cases = by_operation(inspections.values()), {}
    for candidate in run.candidates:
        inspection = inspections[candidate]
        case = timed.get(candidate) or candidate.failing(inspection.faults)
        case = case.with_findings(*grown.get(candidate, ()))
        cases[candidate] = with_findings(case, inspection, siblings[case.operation])
    return with_fallback_findings(cases, inspections, run), families


def _reach(run: Run) -> Reach | None:
    """The diff says nothing of what is in a given wheel, or in another release of a package."""
    session = run.session
    if session.options.wheels or any(each.package_changes for each in run.installs.environments):
        return None
    return reach_of(session.project, session.settings)


def _leaves_out(session: Session) -> bool:
    by_setting = session.settings.affected_only and not session.options.every_case
    return session.options.affected_only or by_setting


def _affected(
    run: Run, reach: Reach | None, inspections: Mapping[Candidate, Inspection]
) -> set[Candidate]:
    if reach is None:
        return set(run.candidates)
    traces = {
        candidate: inspection.accounts["base"]
        for candidate, inspection in inspections.items()
        if len(inspection.accounts) == len(SIDES)
    }
    new = {name for suite in run.suites for name in suite.edited | suite.added}
    return reach.affected(run.candidates, traces, new)


def _sample_affected_first(
    run: Run,
    states: Sequence[CaseState],
    affected: set[Candidate],
    wanted: set[Candidate],
    after_visit: Callable[[CaseState], None],
) -> list[Family]:
    observer = run.session.observer
    first = [state for state in states if state.candidate in affected]
    rest = [state for state in states if state.candidate not in affected]
    if kept := sum(len(state.pairs) for state in states):
        observer.stage(f"Resuming an interrupted run, with its {kept} pairs")
    if rest:
        observer.stage(f"The diff reaches {len(first)} of {len(states)} cases")
    if not any(state.candidate in wanted for state in rest):
        return run.sample(first, 1.0, after_visit)
    families = run.sample(first, 0.5, after_visit, waiting=len(rest))
    worse = sum(state.result().is_worse for state in first)
    observer.stage(f"{worse} of them got worse. Now timing the others")
    return families + run.sample(rest, 0.5, after_visit)


def _result(state: CaseState, is_affected: bool) -> Case:
    if is_affected or state.pairs or state.failures:
        return state.result()
    update = {"verdict": Verdict.NOT_RUN, "left_out": True, "detail": _LEFT_OUT}
    return state.candidate.case.model_copy(update=update)


def _identity(run: Run) -> object:
    """Equal for two runs whose samples may be pooled."""
    session, sides = run.session, run.session.sides
    config, wheels = session.project.config, [each.wheel_content for each in sides.values()]
    installs = (each for pair in run.installs.builds.values() for each in pair.values())
    packages = [
        {n: p.version for n, p in sorted(each.manifest.packages.items())} for each in installs
    ]
    options = replace(session.options, wheels={}, verbose=False)
    rules = options, session.settings, config.build_recipe, config.launch_method
    code = session.project.commits, wheels, packages, session.workspaces["head"].fingerprint()
    machine = session.machine.model_dump(exclude={"cards": {"__all__": _CLOCKS}})
    sites = sorted({target.site for each in run.candidates for target in each.targets.values()})
    return code, rules, sites, machine, sorted(sides["head"].environ.items())
