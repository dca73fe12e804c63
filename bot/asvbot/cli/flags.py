"""The flags that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from asvbot.model import Size

Config = Annotated[
    Path | None,
    Option(metavar="FILE", help="The asv config. By default, found in the usual places."),
]
SettingsFile = Annotated[
    Path | None,
    Option(metavar="FILE", exists=True, dir_okay=False, help="Use these settings, not BASE's."),
]
Bench = Annotated[
    list[str] | None,
    Option("--bench", "-b", metavar="REGEX", help="Only cases that match, as in asv. Repeatable."),
]
Backend = Annotated[
    list[str] | None,
    Option(metavar="NAME", help="Only cases with this `backend` parameter. Repeatable."),
]
SuiteSize = Annotated[Size, Option(help="Which input sizes the suite should use.")]
Threshold = Annotated[
    float | None,
    Option(metavar="PERCENT", help="The smallest change to report. By default 2."),
]
Budget = Annotated[
    float | None,
    Option(metavar="SECONDS", help="Stop measuring after this long; open cases are inconclusive."),
]
JsonFile = Annotated[
    Path | None,
    Option("--json", metavar="FILE", dir_okay=False, help="Write the report, with its samples."),
]
MarkdownFile = Annotated[
    Path | None, Option(metavar="FILE", dir_okay=False, help="Write the comment's text.")
]
HtmlFile = Annotated[
    Path | None, Option(metavar="FILE", dir_okay=False, help="Write a page that works offline.")
]
Explain = Annotated[bool, Option("--explain", help="Profile and bisect each slowdown.")]
Verbose = Annotated[bool, Option("--verbose", help="Show the log: what each case does.")]
Sandbox = Annotated[bool, Option("--sandbox", help="Confine builds and benchmarks in bubblewrap.")]
Wheel = Annotated[
    Path | None,
    Option(metavar="FILE", exists=True, dir_okay=False, help="Install this, and build nothing."),
]
Reports = Annotated[
    list[Path],
    Argument(metavar="REPORT...", help="Files from `asvbot compare --json`: the parts of one run."),
]
Repo = Annotated[str, Option(metavar="OWNER/NAME", help="The repository on GitHub.")]
