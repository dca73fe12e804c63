"""A slowdown's commit and functions, as templates are given them."""

from dataclasses import dataclass
from urllib.parse import quote

from asvbot.model import Case, Culprit, Frame
from asvbot.report import figures


@dataclass(frozen=True, slots=True)
class Hotspot:
    name: str
    gain: str
    # The changed lines as text, and as the end of an address after the commit.
    place: str
    address: str


@dataclass(frozen=True, slots=True)
class CauseView:
    label: str
    culprit: Culprit | None
    hotspots: tuple[Hotspot, ...]
    problems: tuple[str, ...]


def cause_view(case: Case) -> CauseView:
    assert case.cause
    hotspots = tuple(map(_hotspot, case.cause.hotspots[:5]))
    return CauseView(case.label, case.cause.culprit, hotspots, case.cause.problems[:3])


def _hotspot(frame: Frame) -> Hotspot:
    gain = "+" + figures.quantity(frame.head - frame.base, "seconds")
    if not frame.lines or ".." in frame.path.split("/"):
        return Hotspot(frame.name, gain, "", "")
    first, last = frame.lines
    place = f"{frame.path}:{first}" + f"-{last}" * (last != first)
    return Hotspot(frame.name, gain, place, f"{quote(frame.path)[:500]}#L{first}-L{last}")
