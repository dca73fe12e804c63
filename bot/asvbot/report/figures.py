"""Numbers as people read them."""

from asvbot.model import Work, percent_change

_SCALES = {
    "seconds": ((1.0, "s"), (1e-3, "ms"), (1e-6, "µs"), (1e-9, "ns")),
    "bytes": ((2.0**30, "GiB"), (2.0**20, "MiB"), (2.0**10, "KiB"), (1.0, "B")),
}
NO_FIGURE = "-"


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
        return f"{value:.5g}"
    size, symbol = scale(value, unit)
    scaled = value / size
    decimals = 0 if abs(scaled) >= 99.95 else 1 if abs(scaled) >= 9.995 else 2
    return f"{scaled:.{decimals}f} {symbol}"


def rate(work: Work | None, seconds: float | None) -> str:
    """Its unit is the benchmark's own text."""
    if not (work and seconds):
        return ""
    if work.unit in ("FLOP", "B"):
        return f"{work.amount / seconds / 1e9:.3g} G{work.unit}/s"
    return f"{work.amount / seconds:,.0f} {work.unit}/s"


def change(ratio: float | None) -> str:
    return NO_FIGURE if ratio is None else percent_change(ratio)


def interval(bounds: tuple[float, float] | None) -> str:
    return NO_FIGURE if bounds is None else " to ".join(map(percent_change, bounds))


def factor(ratio: float) -> str:
    return f"{ratio:,.0f}" if ratio >= 99.95 else f"{ratio:#.3g}"


def percent(fraction: float) -> str:
    return f"{fraction:.1%}".replace(".0%", "%") if fraction >= 0.01 else f"{100 * fraction:.2g}%"
