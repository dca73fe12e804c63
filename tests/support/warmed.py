"""Imported once by the process that forks each run of asvbot: what takes a run over a second."""

import gc
import importlib

from asvbot.report.templating import environment
from tests.support.projects import ROOT

for name in (
    "commands.compare",
    "commands.pull_request",
    "cli.display",
    "cli.outputs",
    "report.terminal",
):
    importlib.import_module(f"asvbot.{name}")
for file in (ROOT / "templates").glob("*.j2"):
    if not file.match("*.yml.j2"):  # Those have delimiters of their own.
        environment().get_template(file.name)
gc.freeze()  # Or each fork would copy all this as it collects.
