"""The environment variables that a pull request's code gets to see."""

import os
from collections.abc import Collection, Iterable, Mapping
from fnmatch import fnmatchcase

from asvbot.host.credentials import is_secret, without_logins

_FOR_BUILDS = """
    CC CXX FC F77 AR LD *FLAGS CPATH *_INCLUDE_PATH LIBRARY_PATH PKG_CONFIG_PATH
    CMAKE_* RUSTUP_* JAVA_HOME SDKROOT MACOSX_DEPLOYMENT_TARGET
""".split()  # noqa: SIM905
_ALLOWED = """
    PATH HOME USER LOGNAME SHELL TERM NO_COLOR COLUMNS LANG LANGUAGE LC_* TZ TMPDIR XDG_* CI
    LD_LIBRARY_PATH CCACHE_* CARGO_HOME
    OMP_* GOMP_* KMP_* MKL_* OPENBLAS_* BLIS_* VECLIB_* NUMEXPR_* NUMBA_* NPY_* PYTHONHASHSEED
    MXNET_* MKLDNN_* DNNL_* ONEDNN_* CUDA_* CUDNN_* CUPY_* NVIDIA_*
    PIP_* UV_* PYENV_* CONDA* MAMBA_* ASV_* ASVBOT_CACHE_DIR ASVBOT_SANDBOX_PATHS
    ASVBOT_FETCH_TOOLS RATTLER_* POETRY_* PDM_* PIXI_* GIT_LFS_SKIP_SMUDGE
    MPLBACKEND QT_QPA_PLATFORM
    PYTEST_ADDOPTS PYTEST_PLUGINS PYTEST_DISABLE_PLUGIN_AUTOLOAD
    *_PROXY *_proxy SSL_CERT_* *_CA_BUNDLE GIT_SSL_CAINFO
""".split()  # noqa: SIM905
# The sandbox has no way to the screen.
SCREEN = ("DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY")
_NEVER = ("GITHUB_TOKEN", "GH_TOKEN")
_WITHHELD = "ASVBOT_WITHHELD"


def child_environment(extra: Iterable[str] = ()) -> dict[str, str]:
    """A name that looks like a secret's passes only if `extra` spells it out in full."""
    extra = tuple(extra)
    patterns = (*_ALLOWED, *_FOR_BUILDS, *SCREEN, *extra)

    def passes(name: str) -> bool:
        if is_secret(name):
            return name in extra and name not in _NEVER
        return any(fnmatchcase(name, pattern) for pattern in patterns)

    return {name: value for name, value in os.environ.items() if passes(name)}


def shaping_builds(environ: Mapping[str, str]) -> list[tuple[str, str]]:
    """The compilers' variables, and those that the user has added."""
    usual = (*_ALLOWED, *SCREEN, "ASVBOT_*")
    return sorted(
        (name, value)
        for name, value in environ.items()
        if not (is_secret(name) or any(fnmatchcase(name, pattern) for pattern in usual))
    )


def withheld_from(environ: Mapping[str, str]) -> set[str]:
    """The names that are set here, or were for the asvbot that started this one."""
    return {*os.environ, *os.environ.get(_WITHHELD, "").split()} - {*environ, _WITHHELD}


def for_asvbot(extra: Collection[str], for_a_stranger: bool = False) -> dict[str, str]:
    """For an asvbot that is to measure, and so must hold no secret.

    A stranger's build gets the login in an index's or a proxy's URL only if `extra` names it.
    """
    environ = child_environment(extra)
    if for_a_stranger:
        environ = {k: v if k in extra else without_logins(v) for k, v in environ.items()}
    return {**environ, _WITHHELD: " ".join(withheld_from(environ))}
