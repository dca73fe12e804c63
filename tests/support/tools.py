"""Real programs that some tests need. `.ci/run` installs them all, and lets no test go without."""

import json
import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import pytest


def program(name):
    folders = [Path(sys.executable).parent, Path(sys.prefix, "tools/bin"), *os.get_exec_path()]
    folders[:0] = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
    found = shutil.which(name, path=os.pathsep.join(map(str, folders)))
    if not found:
        (pytest.fail if os.environ.get("ASVBOT_REQUIRE_TOOLS") else pytest.skip)(f"needs {name}")
    return found


def from_npm(package, member, folder, load=json.load, **options):
    subprocess.run([program("npm"), "pack", "--silent", package], cwd=folder, check=True)
    with tarfile.open(next(folder.glob("*.tgz")), "r|gz") as archive:
        wanted = next(each for each in archive if each.name.endswith(member))
        return load(archive.extractfile(wanted), **options)


def eventually(condition, seconds=90, pause=0.05):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "It never happened."
        time.sleep(pause)
    return result


@contextmanager
def chromium(profile):
    from selenium import webdriver

    options = webdriver.ChromeOptions()
    options.binary_location = program("chromium")
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking"
    flags += " disable-component-update disable-sync window-size=1100,900"
    for flag in [*flags.split(), f"user-data-dir={profile}", *["no-sandbox"] * (not os.geteuid())]:
        options.add_argument(f"--{flag}")
    options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
    with webdriver.Chrome(options, webdriver.ChromeService(program("chromedriver"))) as driver:
        yield driver


@contextmanager
def postgresql():
    """A server on a socket file of its own. It refuses to run as root."""
    user = {} if os.geteuid() else {"user": "nobody"}
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, "nobody")
        data, quiet = f"{folder}/data", {"stdout": subprocess.DEVNULL, "cwd": folder, **user}
        subprocess.run(
            [program("initdb"), "-NU", "asvbot", "-A", "trust", data], check=True, **quiet
        )
        control = [program("pg_ctl"), "--wait", "-D", data]
        subprocess.run([*control, "-o", f"-h '' -k {folder}", "start"], check=True, **quiet)
        try:
            yield f"postgresql://asvbot@/postgres?host={folder}"
        finally:
            subprocess.run([*control, "-m", "immediate", "stop"], **quiet)
