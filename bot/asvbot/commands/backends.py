"""One commit, with every backend timed against a baseline."""

import re
import statistics
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from asvbot import interruption
from asvbot.config.options import Options
from asvbot.errors import AsvbotError, UsageError
from asvbot.measure.comparison import require_backends, with_references
from asvbot.measure.inspection.calls import Inspection
from asvbot.measure.inspection.findings import Siblings, by_operation, reference_of, with_findings
from asvbot.measure.inspection.outputs import largest_error
from asvbot.measure.opening import OpenSuite, open_suite
from asvbot.measure.runner import Runner
from asvbot.measure.schedule.progress import Observer
from asvbot.measure.session import open_session
from asvbot.measure.suite.matching import Candidate
from asvbot.model import Case, Operation, Verdict
from asvbot.report.backends.survey import Measured, Survey

_PLAIN = ("fallback", "numpy")
_FRAMEWORKS = re.compile(r"(python|torch|triton|cupy|mxnet|jax|numba|numpy)($|_cu\w+)")
# Of a budget. The rest is for timing.
_SHARE_TO_INSPECT = 0.6


def survey(commit: str, baseline: str | None, options: Options, observer: Observer) -> Survey:
    if baseline and options.backends:
        options = replace(options, backends=[baseline, *options.backends])
    with open_session(commit, commit, options, observer) as opened:
        session = replace(opened, project=replace(opened.project, base=opened.project.head))
        with open_suite(session) as suite:
            interruption.wind_up_with(session.stop.cancel)
            candidates = _wanted(suite, baseline)
            observer.stage("Running each case once")
            sooner = suite.runner.for_a_share(_SHARE_TO_INSPECT)
            own = sooner.inspect(_on_head(candidates))
            require_backends(own, session.settings.require_backends)
            references = _on_head(suite.selection.references)
            siblings = by_operation(with_references(own, references, sooner))
            baselines = _baselines([each for each in own if not each.faults], baseline)
            timed = _time(baselines, suite.runner)
            found = {each.candidate: _measured(each, timed, baselines, siblings) for each in own}
            versions = _versions(suite)
    # To beat a wrong result is no win.
    measured = [
        replace(each, baseline="", is_fallback=False)
        if found[baselines.get(key, key)].problem
        else each
        for key, each in found.items()
    ]
    if all(each.faults for each in own):
        fault = next((each.failures for each in own if each.failures), own[0].faults)
        raise AsvbotError(f"No case runs. The first says: {next(iter(fault.values())).detail}")
    failures = [*suite.installs.failures, *suite.selection.settled]
    head = session.project.head.commit
    stopped = bool(interruption.received())
    return Survey(head, options.uncommitted, session.machine, versions, measured, failures, stopped)


def _wanted(suite: OpenSuite, baseline: str | None) -> list[Candidate]:
    found = [c for c in suite.selection.candidates if c.case.backend and c.entry.is_inspectable]
    if not found:
        failed = (c for c in suite.selection.settled if c.verdict is not Verdict.SKIPPED)
        reasons = (f"{case.label}: {case.detail}" for case in failed)
        raise UsageError("\n".join(["No timed case has a parameter named `backend`.", *reasons]))
    known = dict.fromkeys(each.case.backend for each in found)
    if baseline is not None and baseline not in known:
        raise UsageError(f"--baseline {baseline!r} is none of the backends: {', '.join(known)}.")
    return found


def _on_head(candidates: Iterable[Candidate]) -> list[Candidate]:
    """Only two processes can show that a test's fixtures would meet."""
    return [each if each.entry.is_test else each.of("head") for each in candidates]


def _fallback(inspection: Inspection) -> str | None:
    """Nobody expects the reference to be quick."""
    account, backend = inspection.accounts.get("head"), inspection.candidate.case.backend
    return account.fallback if account and backend not in (*_PLAIN, account.fallback) else None


def _baselines(running: Sequence[Inspection], chosen: str | None) -> dict[Candidate, Candidate]:
    """A backend has the same one for every shape. A case that lacks it is its own."""
    benchmarks: dict[tuple[str, str], dict[str, str | None]] = defaultdict(dict)
    for each in running:
        case = each.candidate.case
        fallbacks = benchmarks[case.environment, case.name]
        fallbacks[case.backend] = fallbacks.get(case.backend) or _fallback(each)
    baselines = {}
    for (environment, name, _), row in by_operation(running).items():
        names = _by_default(benchmarks[environment, name])
        for backend, each in row.items():
            baselines[each.candidate] = row.get(chosen or names[backend], each).candidate
    return baselines


def _by_default(fallbacks: Mapping[str, str | None]) -> dict[str, str]:
    """Each backend's own fallback, or else the plain one, or else the first."""
    ends = [name for name, to in fallbacks.items() if to not in fallbacks] or [*fallbacks]
    plain = next((name for name in _PLAIN if name in ends), ends[0])
    return {name: to if to in ends and name != plain else plain for name, to in fallbacks.items()}


def _time(baselines: Mapping[Candidate, Candidate], runner: Runner) -> dict[Candidate, Case]:
    """Each is timed beside its baseline. One with no other backend is timed beside itself."""
    served: dict[Candidate, list[Candidate]] = defaultdict(list)
    for each, baseline in baselines.items():
        served[baseline] += [each] * (each is not baseline)
    pairs = {each: to for each, to in baselines.items() if each is not to or not served[each]}
    runner.observer.stage(f"Timing {len(baselines)} cases")
    timed = dict(zip(pairs, runner.against_baselines(pairs.items()), strict=True))
    # A baseline has one time, from the plain backend on, so that each ratio is that of two times.
    for baseline in sorted(served, key=lambda each: baselines[each] is not each):
        own = timed[baseline] if baselines[baseline] is not baseline else baseline.case
        others = [timed[each] for each in served[baseline] or [baseline]]
        times = [own.head] if own.head else [case.base for case in others if case.base]
        if not times:
            timed[baseline] = own.model_copy(update={"detail": others[0].detail})
            continue
        time = statistics.median(times)
        timed[baseline] = own.model_copy(update={"head": time})
        for each in served[baseline]:
            if ratio := timed[each].ratio:
                timed[each] = timed[each].model_copy(update={"base": time, "head": time * ratio})
    return timed


def _measured(
    inspection: Inspection,
    timed: Mapping[Candidate, Case],
    baselines: Mapping[Candidate, Candidate],
    rows: Mapping[Operation, Siblings],
) -> Measured:
    candidate, account = inspection.candidate, inspection.accounts.get("head")
    if fault := inspection.faults.get("head") or inspection.faults.get("base"):
        verdict = Verdict.SKIPPED if fault.skipped else Verdict.FAILED
        return Measured(
            candidate.case.model_copy(update={"verdict": verdict, "detail": fault.detail})
        )
    siblings, baseline = rows[candidate.case.operation], baselines[candidate].case.backend
    case = with_findings(timed[candidate], inspection, siblings)
    known = Measured(case, baseline * (baseline != case.backend))
    if not account:
        return known
    reference, expected = reference_of(inspection, siblings, "head") or ("", None)
    return replace(
        known,
        is_fallback=_fallback(inspection) == baseline,
        clock=account.clock,
        first_call=account.first_call,
        threads=account.threads,
        dtype=account.outputs[0].dtype if account.outputs else "",
        reference=reference,
        error=largest_error(account, expected) if expected else None,
        why_unchecked=account.error,
    )


def _versions(suite: OpenSuite) -> list[str]:
    """Of Python, and of the frameworks that the cases have imported."""
    found = []
    for environment, pair in suite.installs.builds.items():
        imported = {"python", *suite.runner.launchers.origins[environment].modules}
        for name, package in pair["head"].manifest.packages.items():
            if (known := _FRAMEWORKS.fullmatch(name)) and known[1] in imported:
                found.append(f"{known[1]} {package.version}")
    return sorted(set(found))
