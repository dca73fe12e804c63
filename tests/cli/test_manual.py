"""The manual, held against the code."""

import re
import subprocess
import sys
import tomllib

import pytest
import typer
import yaml

from asvbot.cli import app
from asvbot.config.settings import Bot, Pytest, Settings
from tests.support.projects import ROOT

PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]
COMMANDS = {
    name: {
        flag
        for each in command.params
        for flag in (*each.opts, *each.secondary_opts)
        if flag.startswith("--") and not each.hidden
    }
    for name, command in typer.main.get_command(app).commands.items()
    if not command.hidden
}


def test_each_command_has_the_flags_that_the_reference_gives_it():
    text, documented = (ROOT / "docs/commands.md").read_text(), {name: set() for name in COMMANDS}
    suite = re.search(r"`suite` stands for (.*)", text)[1]
    for flags, names in re.findall(r"(?m)^\| (`--.*?) \| (.*?) \|", text):
        for name in re.findall(r"\w+", names.replace("suite", suite).replace(" and ", " ")):
            documented[name] |= set(re.findall(r"--[\w-]+", flags))
    assert documented == COMMANDS


def test_the_settings_are_all_there_with_their_defaults():
    text = (ROOT / "docs/settings.md").read_text()
    rows = re.findall(r"(?m)^\| `([\w.]+)` \| (?:`(.*?)`|[^|`]*) \|", text)
    tables = {"": Settings, "bot.": Bot, "pytest.": Pytest}
    keys = {prefix + key for prefix, table in tables.items() for key in table.model_fields}
    assert {key for key, _ in rows} == keys - {"bot", "pytest"}
    defaults = "\n".join(f"{key} = {value}" for key, value in rows if value)
    assert Settings.model_validate(tomllib.loads(defaults)) == Settings()


def test_the_actions_inputs_are_all_there():
    inputs = yaml.safe_load((ROOT / "action.yml").read_text())["inputs"]
    (line,) = re.findall("The Action's inputs are .*", (ROOT / "docs/action.md").read_text())
    assert set(re.findall(r"`(\w+)`", line)) == set(inputs)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere_and_commands_have_their_flags(page):
    text = page.read_text()
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / path if path else page
        assert target.exists(), path
        headings = re.findall(r"(?m)^#+ (.*)", target.read_text()) if anchor else []
        slugs = [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]
        assert not anchor or anchor in slugs, f"{path}#{anchor}"
    for name, rest in re.findall(r"(?<![@\w])asvbot (\w+)([^`#\n]*)", text):
        if name in COMMANDS:
            assert set(re.findall(r"(?<= )--[\w-]+", rest)) <= COMMANDS[name], rest


def test_help_loads_nothing_heavy():
    command = [sys.executable, "-Ximporttime", "-m", "asvbot", "--help"]
    said = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    loaded = set(re.findall(r"(?m)\| +(\w+)$", said))
    assert "typer" in loaded and not loaded & {
        "pydantic",
        "jinja2",
        "numpy",
        "rich",
        "asv",
        "github",
    }
