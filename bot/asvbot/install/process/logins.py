"""Moves the logins in pip's addresses to a netrc file, which pip and uv both read.

pip hands its addresses to a second pip on the command line, where anyone can read them.
"""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import unquote, urlsplit

from asvbot.host.credentials import without_logins
from asvbot.host.scratch import scratch_folder
from asvbot.install.process.pip_settings import pip_settings

_SETTINGS = ("index-url", "extra-index-url", "find-links")
# Before Python 3.11, a netrc file has no quoting.
_WORD = re.compile(r"""[^\s#"'\\]+""")


@contextmanager
def in_netrc() -> Iterator[None]:
    """A login that such a file cannot hold, or a host's second one, stays in its address."""
    logins: dict[str, str] = {}

    def moved(url: str) -> str:
        if without_logins(url) == url:
            return url
        parts = urlsplit(url)
        words = [parts.hostname or "", unquote(parts.username or ""), unquote(parts.password or "")]
        entry = "machine {} login {} password {}\n".format(*words)
        fits = all(map(_WORD.fullmatch, words)) and logins.setdefault(words[0], entry) == entry
        return without_logins(url) if fits else url

    for name, value in pip_settings(os.environ).items():
        if name in _SETTINGS and (urls := list(map(moved, value.split()))) != value.split():
            os.environ[f"PIP_{name.upper().replace('-', '_')}"] = " ".join(urls)
    if not logins:
        yield
        return
    with scratch_folder() as folder:
        own = Path(os.environ.get("NETRC") or "~/.netrc").expanduser()
        # Of two entries for a host, the later counts.
        text = (own.read_bytes() if own.is_file() else b"") + "".join(
            ["\n\n", *logins.values()]
        ).encode()
        (folder / "netrc").write_bytes(text)
        os.environ["NETRC"] = str(folder / "netrc")
        yield
