"""What every kind of suite says of itself. asv's and pytest's each add their own."""

import re
from pathlib import Path
from typing import Any

from asvbot.choices import LaunchMethod
from asvbot.model import Frozen


class SuiteConfig(Frozen):
    path: Path
    project: str
    repo: str = "."
    repo_subdir: str | None = None
    branches: list[str | None] = [None]
    results_dir: str = ".asvbot/results"
    launch_method: LaunchMethod | None = None
    regressions_thresholds: dict[re.Pattern[str], float] = {}

    @property
    def folder(self) -> Path:
        """What the config's relative paths start from."""
        return self.path.parent

    @property
    def suite_folder(self) -> Path:
        return self.folder

    @property
    def output_folders(self) -> list[Path]:
        return [self.folder / self.results_dir]

    @property
    def build_recipe(self) -> str:
        """What decides an environment's content, beside the commit."""
        return repr((self.project, self.repo_subdir))

    def keys_for_asv(self) -> dict[str, Any]:
        """With which asv can show the results."""
        return {"project": self.project}
