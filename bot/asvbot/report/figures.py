"""Numbers as people read them."""

from asvbot.model import Work, percent_change

_SCALES = {
    "seconds": ((1.0, "s"), (1e-3, "ms"), (1e-6, "µs"), (1e-9, "ns")),
    "bytes": ((2.0**30, "GiB"), (2.0**20, "MiB"), (2.0**10, "KiB"), (1.0, "B")),
}
NO_FIGURE = "-"
_LARGE = 3


def is_known_unit(unit: str) -> bool:
    return unit in _SCALES


def scale(value: float, unit: str) -> tuple[float, str]:
    """The size and the symbol of the unit that suits it."""
    scales = _SCALES.get(unit, ((1.0, unit),))
    # 999.6 µs rounds to 1.00 ms.
    return next((each for each in scales if abs(value) >= 0.9995 * each[0]), scales[-1])


def quantity(value: float | None, unit: str) -> str:
    """Any other unit is the benchmark's own text, and is left for the caller to escape."""
    if value is None:
        return NO_FIGURE
    if unit not in _SCALES:
        return f"{value:,.0f}" if 1e4 <= abs(value) < 1e16 else f"{value:.5g}"
    size, symbol = scale(value, unit)
    scaled = value / size
    decimals = 0 if abs(scaled) >= 99.95 else 1 if abs(scaled) >= 9.995 else 2
    return f"{scaled:.{decimals}f} {symbol}"


def plotted(value: float, unit: str) -> float:
    """With the digits that a chart needs. A tracked count may differ only in its last."""
    return float(f"{value:.5g}") if unit in _SCALES else value


def rate(work: Work | None, seconds: float | None) -> str:
    """Its unit is the benchmark's own text."""
    if not (work and seconds):
        return ""
    if work.unit in ("FLOP", "B"):
        return f"{work.amount / seconds / 1e9:.3g} G{work.unit}/s"
    return f"{work.amount / seconds:,.0f} {work.unit}/s"


def change(ratio: float | None, unit: str = "seconds") -> str:
    if ratio is None or not is_large(ratio):
        return NO_FIGURE if ratio is None else percent_change(ratio)
    more, less = ("slower", "faster") if unit == "seconds" else ("higher", "lower")
    return f"{_times(ratio)} {more if ratio > 1 else less}"


def is_large(ratio: float | None) -> bool:
    """A person would give it as a factor."""
    return bool(ratio and max(ratio, 1 / ratio) >= _LARGE)


def interval(bounds: tuple[float, float] | None, ratio: float | None = None) -> str:
    """In the form that `ratio` has, where it can be."""
    if bounds is None:
        return NO_FIGURE
    if is_large(ratio) and not bounds[0] < 1 < bounds[1]:
        return " to ".join(map(_times, bounds if bounds[0] >= 1 else bounds[::-1]))
    return " to ".join(map(percent_change, bounds))


def _times(ratio: float) -> str:
    size = max(ratio, 1 / ratio)
    return f"{size:.1f}x" if size < 9.95 else f"{size:,.0f}x" if size < 1e9 else f"{size:.1e}x"


def factor(ratio: float) -> str:
    return f"{ratio:,.0f}" if ratio >= 99.95 else f"{ratio:#.3g}"


def percent(fraction: float) -> str:
    return f"{fraction:.1%}".replace(".0%", "%") if fraction >= 0.01 else f"{100 * fraction:.2g}%"
