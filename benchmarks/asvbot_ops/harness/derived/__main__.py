"""Prints how much of the installed MXNet's registry the catalogue times."""

from .coverage import sort_registry
from .rows import row
from .traits import NOT_TIMED

written, derived, left_out = sort_registry()
total = len(written) + len(derived) + len(left_out)
if not total:
    raise SystemExit("MXNet is not installed.")
for signature in left_out:
    print(f"{signature.name}: {NOT_TIMED[signature.name]}")
with_backward = sum(bool(row(signature).gradients) for signature in derived)
print(
    f"\n{total - len(left_out)} of {total} operators are timed ({1 - len(left_out) / total:.1%}): "
    f"{len(written)} by written rows, and {len(derived)} by derived ones, "
    f"{with_backward} of which also time the backward pass."
)
