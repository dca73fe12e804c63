"""The flags that several commands share."""

import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from asvbot.choices import LaunchMethod, Size
from asvbot.errors import UsageError

if TYPE_CHECKING:
    from asvbot.config.options import Options


def output(text: str) -> Any:
    return Option(metavar="FILE", dir_okay=False, help=text)


Config = Annotated[
    Path | None,
    Option(metavar="FILE", help="The asv config, or pyproject.toml for pytest. By default, found."),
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
MarkdownFile = Annotated[Path | None, output("Write the comment's text.")]
HtmlFile = Annotated[Path | None, output("Write a page that works offline.")]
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
Uncommitted = Annotated[bool, Option("--uncommitted", help="Take the working tree as the head.")]
SidePython = Annotated[
    str | None, Option(metavar="VERSION", help="That side's Python, such as 3.13, 3.13t or a path.")
]
SideWith = Annotated[
    list[str] | None, Option(metavar="REQUIREMENT", help="A package for that side. Repeatable.")
]
SideEnv = Annotated[
    list[str] | None,
    Option(metavar="NAME=VALUE", help="For that side's build and benchmarks. Repeatable."),
]


def _options(
    config: Config = None,
    suite: Annotated[
        str | None,
        Option(metavar="DIR|URL[#REF]", help="The suite's own repository, for this project."),
    ] = None,
    bench: Bench = None,
    case: Annotated[
        list[str] | None, Option(metavar="NAME", help="Only this, as a table names it. Repeatable.")
    ] = None,
    undecided: Annotated[
        bool, Option("--undecided", help="Only the cases that the last run here left undecided.")
    ] = False,
    worst: Annotated[bool, Option("--worst", help="Only the last run's worst case.")] = False,
    python: Annotated[
        list[str] | None,
        Option(metavar="VERSION", help="Such as 3.12, all, same or a path. Repeatable."),
    ] = None,
    environment: Annotated[
        list[str] | None,
        Option("--environment", "-E", metavar="TYPE[:PYTHON]", help="As in asv. Repeatable."),
    ] = None,
    attribute: Annotated[
        list[str] | None,
        Option("--attribute", "-a", metavar="NAME=VALUE", help="For every benchmark. Repeatable."),
    ] = None,
    cpu_affinity: Annotated[
        str | None, Option(metavar="CORES", help="Measure only on these, such as 0,2 or 0-3.")
    ] = None,
    launch_method: Annotated[LaunchMethod | None, Option(help="In place of the config's.")] = None,
    pass_env: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="One more variable for builds and benchmarks. Repeatable."),
    ] = None,
    cold_l2: Annotated[
        bool, Option("--cold-l2", help="Have the suite flush a GPU's cache before each call.")
    ] = False,
    extra: Annotated[
        list[str] | None, Option(metavar="NAME", help="For pytest: install this extra. Repeatable.")
    ] = None,
    group: Annotated[
        list[str] | None, Option(metavar="NAME", help="For pytest: a dependency group. Repeatable.")
    ] = None,
    requirements: Annotated[
        list[str] | None, Option(metavar="FILE", help="For pytest: a requirement file. Repeatable.")
    ] = None,
    pytest_args: Annotated[
        str | None, Option(metavar="ARGS", help="For pytest: its paths and options, in quotes.")
    ] = None,
) -> "Options":
    from asvbot.config.options import Options
    from asvbot.project import last_run

    of_last_run = "undecided" * undecided + "worst" * worst
    if undecided + worst + bool(bench or case) > 1:
        raise UsageError(
            "--undecided and --worst each choose the cases: give one, and no --bench or --case."
        )
    affinity = [] if cpu_affinity is None else [f"cpu_affinity={cpu_affinity}"]
    return Options(
        config,
        suite=suite,
        bench=bench or (),
        cases=last_run.ids_of(Path.cwd(), of_last_run) if of_last_run else case or (),
        of_last_run=of_last_run,
        environments=[*(environment or ()), *(f":{version}" for version in python or ())],
        attributes=[*(attribute or ()), *affinity],
        launch_method=launch_method,
        pass_env=pass_env or (),
        cold_l2=cold_l2,
        extras=extra or (),
        groups=group or (),
        requirements=requirements or (),
        pytest_args=pytest_args,
    )


def runs_a_suite(command: Callable[..., None]) -> Callable[..., None]:
    """Gives a command the flags of `_options` in place of its first parameter, which gets them."""
    shared = inspect.signature(_options).parameters
    _, *own = inspect.signature(command).parameters.values()

    @functools.wraps(command)
    def with_flags(**given: Any) -> None:
        command(_options(**{name: given.pop(name) for name in shared}), **given)

    every = [each.replace(kind=each.KEYWORD_ONLY) for each in (*shared.values(), *own)]
    with_flags.__annotations__ = {each.name: each.annotation for each in every}
    vars(with_flags)["__signature__"] = inspect.Signature(every)
    return with_flags
