"""A slowdown's commit and functions, as templates are given them."""

from dataclasses import dataclass
from urllib.parse import quote

from asvbot.model import Case, Culprit, Frame
from asvbot.names import Names
from asvbot.report import figures


@dataclass(frozen=True, slots=True)
class Hotspot:
    name: str
    gain: str
    # The changed lines as text, and as the end of an address after the commit.
    place: str
    address: str
    # Empty in an older report.
    share: str = ""
    callee: str = ""


@dataclass(frozen=True, slots=True)
class CauseView:
    name: str
    culprit: Culprit | None
    hotspots: tuple[Hotspot, ...]
    problems: tuple[str, ...]
    other_culprits: tuple[Culprit, ...] = ()
    no_hotspot: str = ""
    relieved: str = ""
    kernels: tuple[Hotspot, ...] = ()


def cause_view(case: Case, names: Names) -> CauseView:
    cause = case.cause
    assert cause
    return CauseView(
        names.of(case),
        cause.culprit,
        tuple(map(_hotspot, cause.hotspots[:5])),
        cause.problems[:3],
        cause.other_culprits[:2],
        cause.no_hotspot,
        cause.relieved,
        tuple(map(_hotspot, cause.kernels[:3])),
    )


def _hotspot(frame: Frame) -> Hotspot:
    gain = "+" + figures.quantity(frame.head - frame.base, "seconds")
    place = address = ""
    if frame.lines and ".." not in frame.path.split("/"):
        first, last = frame.lines
        place = f"{frame.path}:{first}" + f"-{last}" * (last != first)
        address = f"{quote(frame.path)[:500]}#L{first}-L{last}"
    share = f"{frame.share:.0%}" if frame.share else ""
    return Hotspot(frame.name, gain, place, address, share, frame.callee)
