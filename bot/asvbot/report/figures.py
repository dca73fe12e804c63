"""Numbers as people read them."""

from asvbot.model import Work

_SCALES = {
    "seconds": ((1.0, "s"), (1e-3, "ms"), (1e-6, "µs"), (1e-9, "ns")),
    "bytes": ((2.0**30, "GiB"), (2.0**20, "MiB"), (2.0**10, "KiB"), (1.0, "B")),
}
NO_FIGURE = "-"


def is_known_unit(unit: str) -> bool:
    return unit in _SCALES


def quantity(value: float | None, unit: str) -> str:
    """Any other unit is the benchmark's own text, and is left for the caller to escape."""
    if value is None:
        return NO_FIGURE
    if unit not in _SCALES:
        return f"{value:.5g}"
    scales = _SCALES[unit]
    size, symbol = next((scale for scale in scales if abs(value) >= scale[0]), scales[-1])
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
    if ratio is None:
        return NO_FIGURE
    return f"{ratio - 1:+.1%}" if 0.5005 < ratio < 1.9995 else f"{ratio:.3g}x"


def interval(bounds: tuple[float, float] | None) -> str:
    if bounds is None:
        return NO_FIGURE
    if all(0.5 < bound < 2 for bound in bounds):
        return " to ".join(map(change, bounds))
    return " to ".join(f"{bound:.3g}x" for bound in bounds)


def percent(fraction: float) -> str:
    return f"{fraction:.1%}".replace(".0%", "%")
