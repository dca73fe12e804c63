"""pip's settings, for uv. A machine often has only pip set up for its package index."""

import configparser
import os
from collections.abc import Mapping
from pathlib import Path

import platformdirs

# As variables, since an address may hold a password, and anyone can read a command line.
VARIABLES = {
    "index-url": ("UV_INDEX_URL", " "),
    "extra-index-url": ("UV_EXTRA_INDEX_URL", " "),
    "find-links": ("UV_FIND_LINKS", ","),
    "constraint": ("UV_CONSTRAINT", " "),
    "trusted-host": ("UV_INSECURE_HOST", " "),
    "cert": ("SSL_CERT_FILE", " "),
}


def pip_settings(environ: Mapping[str, str]) -> dict[str, str]:
    """From the files that pip's manual names, and from `PIP_*`."""
    shared = platformdirs.site_config_dir("pip", multipath=True).split(os.pathsep)
    folders = (*shared, "/etc", "~/.pip", "~/.config/pip", platformdirs.user_config_dir("pip"))
    chosen = environ.get("PIP_CONFIG_FILE", "")
    files = [*(Path(folder, "pip.conf").expanduser() for folder in folders), Path(chosen)]
    parser = configparser.RawConfigParser()
    try:
        parser.read([] if chosen == os.devnull else files, "utf-8")
    except (configparser.Error, ValueError):
        return {"unreadable": ""}
    sections = filter(parser.has_section, ("global", "wheel", "install"))
    items = [item for section in sections for item in parser.items(section)]
    items += [(name[4:], value) for name, value in environ.items() if name[:4] == "PIP_" and value]
    return {name.lower().replace("_", "-"): value for name, value in items}


def for_uv(settings: Mapping[str, str], installs: bool) -> dict[str, str]:
    names = VARIABLES if installs else {**VARIABLES, "constraint": ("UV_BUILD_CONSTRAINT", " ")}
    given = names.keys() & settings.keys()
    found = {names[name][0]: names[name][1].join(settings[name].split()) for name in given}
    # pip looks at every index, and uv at the first that has the package.
    return found | (
        {"UV_INDEX_STRATEGY": "unsafe-best-match"} if "extra-index-url" in given else {}
    )


def flags_for_uv(settings: Mapping[str, str]) -> list[str]:
    """For the settings that it has no variable for."""
    switches = {"no-index": "--no-index", "pre": "--prerelease=allow"}
    flags = [flag for name, flag in switches.items() if is_on(settings.get(name, "0"))]
    for name in settings.keys() & {"no-binary", "only-binary"}:
        flags += [f"--{name}={each}" for each in settings[name].replace(",", " ").split()]
    return flags


def is_on(value: str) -> bool:
    return value.lower() not in ("0", "false", "no", "off")
