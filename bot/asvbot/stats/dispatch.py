"""What the kernels of base and head say about a case's backend.

A kernel's name starts with its library: "oneDNN convolution jit:avx2", "CUB DeviceReduceKernel".
"""

from collections.abc import Iterator, Mapping

from asvbot.model import Case, Finding, FindingKind, Verdict

Kernels = Mapping[str, int]

# By the first word of a backend's name.
_LIBRARIES = {
    **dict.fromkeys(("mkldnn", "dnnl", "onednn"), "oneDNN"),
    "cudnn": "cuDNN",
    "cub": "CUB",
}
# Fusion makes lighter kernels vanish, but never the last of these.
_HEAVY = ("convolution", "deconvolution", "inner_product", "matmul", "rnn")
REORDER = "oneDNN reorder "


def promised_library(backend: str) -> str | None:
    first, *rest = backend.lower().replace("_", "-").split("-")
    return None if "off" in rest else _LIBRARIES.get(first)


def runs_as_named(case: Case) -> bool | None:
    """Whether head reached the library that its backend is named for. None: it was not seen."""
    library = promised_library(case.backend)
    if library is None:
        return True
    return bool(_of(library, case.kernels["head"])) if "head" in case.kernels else None


def findings(case: Case) -> Iterator[Finding]:
    base, head = case.kernels.get("base"), case.kernels.get("head")
    if base is None or head is None:
        return
    found = False
    for library in dict.fromkeys(_LIBRARIES.values()):
        before, after = _of(library, base), _of(library, head)
        if _is_lost(before, after):
            found = True
            yield Finding(kind=FindingKind.BACKEND_LOST, detail=_names(before - after))
        elif _is_lost(after, before):
            found = True
            yield Finding(kind=FindingKind.BACKEND_GAINED, detail=_names(after - before))
    if found or case.verdict not in (Verdict.SLOWER, Verdict.FASTER):
        return
    before, after = _of("", base), _of("", head)
    if before != after:
        detail = f"{_names(before - after)} → {_names(after - before)}"
        yield Finding(kind=FindingKind.KERNEL_CHANGED, detail=detail)
    if _reorders(head) > _reorders(base):
        detail = f"{_reorders(base)} → {_reorders(head)}"
        yield Finding(kind=FindingKind.NEW_REORDERS, detail=detail)


def _of(library: str, kernels: Kernels) -> set[str]:
    """Reorders only change the layout: they prove nothing."""
    return {name for name in kernels if name.startswith(library) and not name.startswith(REORDER)}


def _is_lost(before: set[str], after: set[str]) -> bool:
    def has_heavy(names: set[str]) -> bool:
        return any(name.partition(" ")[2].startswith(_HEAVY) for name in names)

    return (bool(before) and not after) or (has_heavy(before) and not has_heavy(after))


def _reorders(kernels: Kernels) -> int:
    return sum(count for name, count in kernels.items() if name.startswith(REORDER))


def _names(kernels: set[str]) -> str:
    names = sorted(kernels)
    return ", ".join(names[:3]) + ", …" * (len(names) > 3) or "none"
