"""Starts the interpreter of one side, from which all that side's processes are forked."""

import os
import re
import subprocess
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import asv_runner

from asvbot.host.sandbox import confined, unconfined
from asvbot.install.environments import Install
from asvbot.measure.process.connection import Worker
from asvbot.measure.process.deadline import Deadline
from asvbot.measure.process.worker import layout
from asvbot.measure.process.worker.requests import UseSuite, UseTests
from asvbot.project.workspace import Workspace

_LAUNCH = Path(__file__).with_name("worker") / "launch.py"
_ASV_RUNNER = Path(asv_runner.__file__).parent
_SECONDS_TO_END = 30
# The sandbox cannot write where these lead. Without them, a library keeps its cache under HOME.
_CACHE_FOLDER = re.compile(r"(?!ASV)\w+_CACHE_(DIR|PATH)|MXNET_HOME")
# Their keys leave out a kernel's headers, so one side could be handed the other's code.
_KERNEL_CACHES = ("CUPY_CACHE", "TRITON_CACHE", "TORCHINDUCTOR_CACHE", "TORCH_EXTENSIONS")


@dataclass(frozen=True)
class Site:
    """Where one side's processes run."""

    build: Install
    workspace: Workspace
    # It lasts for the run, with this side's compiled kernels. In the sandbox it is HOME.
    home: Path
    # This side's versions of files that the workspace has from the other.
    own_files: Mapping[str, Path] = field(default_factory=dict)
    # Where given, the install is reached through a link of this name.
    link_name: str = ""

    @property
    def link(self) -> str:
        """It leads to the root, and so can stand before any path."""
        return str(self.workspace.room / self.link_name) if self.link_name else ""

    def suite(self, attributes: Mapping[str, object]) -> UseSuite | UseTests:
        workspace = self.workspace
        aliases = {
            workspace.tree: workspace.origin,
            workspace.temporary: "$TMPDIR",
            self.home: "$HOME",
            self.build.checkout: "$ASV_BUILD_DIR",
            self.build.environ.get("VIRTUAL_ENV"): "$ASV_ENV_DIR",
            self.build.environ.get("ASV_ENV_DIR"): "$ASV_ENV_DIR",
        }
        texts = {str(folder): str(alias) for folder, alias in aliases.items() if folder}
        texts |= {self.link: ""} if self.link else {}
        if tests := workspace.tests:
            return UseTests(
                tree=str(workspace.tree),
                folder=str(workspace.suite),
                own_paths=list(tests.own_paths),
                checkout=str(self.build.source),
                site_packages=self.build.site_packages,
                built=[] if self.build.checkout else self.build.manifest.built_here,
                paths=list(tests.paths),
                arguments=list(tests.arguments),
                aliases=texts | {str(self.build.source): "$ASV_BUILD_DIR"},
                attributes=dict(attributes),
            )
        return UseSuite(str(workspace.suite), texts, dict(attributes))

    def environ(self) -> dict[str, str]:
        workspace, environ = self.workspace, dict(self.build.environ)
        own = filter(None, environ.get("PYTHONPATH", "").split(os.pathsep))
        paths = (self.link * os.path.isabs(path) + path for path in own)
        environ["PYTHONPATH"] = os.pathsep.join([str(workspace.import_folder), *paths])
        environ["TMPDIR"] = str(workspace.temporary)
        if self.build.confined_to is not None:
            environ = {k: v for k, v in environ.items() if not _CACHE_FOLDER.fullmatch(k)}
            environ["HOME"] = str(self.home)
        environ |= {f"{name}_DIR": str(self.home / name.lower()) for name in _KERNEL_CACHES}
        if (config := Path(environ.get("ASV_CONF_DIR", ""))).is_relative_to(workspace.origin):
            environ["ASV_CONF_DIR"] = str(workspace.tree / config.relative_to(workspace.origin))
        return environ


def start_interpreter(
    site: Site, seed: int, variables: Mapping[str, str], deadline: Deadline
) -> Worker:
    """It ends all that came from it, and then itself, when its socket closes for any reason."""
    workspace = site.workspace

    def start(channel: int, log: int) -> Callable[[bool], int | None]:
        with suppress(OSError):  # An earlier round may have left anything there.
            site.home.mkdir(exist_ok=True)
            (site.home / ".cache").mkdir()
        if site.link:
            os.symlink("/", site.link)
        executable = site.link * (not site.build.checkout) + site.build.executable
        places = (executable, _LAUNCH, f"{channel:04}", _ASV_RUNNER)
        command = [*map(str, places), layout.as_argument(seed)]
        environ = {"PYTHONHASHSEED": str(seed), **site.environ(), **variables}
        launch = unconfined(command, environ)
        if site.build.confined_to is not None:
            readable = [*site.build.confined_to, workspace.origin, workspace.import_folder]
            readable += workspace.pristine.parent.glob("pristine-*") if workspace.bulk else ()
            writable = [workspace.room, workspace.tree, site.home]
            launch = confined(command, environ, workspace.room, readable, writable)
        with layout.fixed(), launch as how:
            how["pass_fds"].append(channel)
            process = subprocess.Popen(
                **how,
                cwd=workspace.room,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )

        def wait(_spare_its_children: bool) -> int:
            with suppress(subprocess.TimeoutExpired):
                return process.wait(_SECONDS_TO_END)
            process.kill()
            return process.wait()

        return wait

    return Worker(start, deadline)
