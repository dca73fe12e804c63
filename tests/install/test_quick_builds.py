"""uv in place of pip, and copied edits in place of a build: only where the result is the same."""

import shlex

import pytest

from asvbot.host import cache
from asvbot.install.process.pip_settings import for_uv, pip_settings
from asvbot.install.process.with_uv import translated
from tests.install.test_environments import PYPROJECT


@pytest.mark.parametrize(
    "command, ending",
    [
        ("python -mpip install -v --force-reinstall a.whl", "--force-reinstall a.whl"),
        ("pip install --upgrade six==1 -q", "--upgrade-package=six six==1"),
        ("python -m pip uninstall -y lib", "uninstall --no-config lib"),
        ("python -m pip wheel --no-deps -w out .", "--wheel --out-dir=out ."),
        ("python -m build --wheel -o out", "--wheel --out-dir=out ."),
    ],
)
def test_plain_commands_go_to_uv_with_pips_settings(command, ending):
    assert shlex.join(translated(shlex.split(command), {})).endswith(ending)
    assert not translated(shlex.split(command), {"no-binary": ":all:"})


@pytest.mark.parametrize(
    "command",
    [
        "python setup.py build",
        "python -m pip install -e .",
        "python -m pip install --pre six",
        "python -m pip install -U .",
        "python -m pip install -r absent.txt",
        "python -m pip install",
        "python -m pip wheel -w out .",
        "python -m build -Csetup-args=-Dfast=true",
        "python2 -m pip install six",
    ],
)
def test_any_other_command_is_left_alone(command):
    assert translated(shlex.split(command), {}) is None


@pytest.mark.parametrize(
    "line", ["", "--pre", "-r b.txt", "-e .", "./a", "a==1 \\", "a --hash=x", "a @ https://${A}/a"]
)
def test_a_requirement_file_goes_to_uv_only_if_it_is_plain(tmp_path, line):
    text = f"\ufeff# Pins\r\nsix == 1  # Why\r\n\r\nb[c]; os_name == 'posix'\r\n{line}"
    (tmp_path / "a.txt").write_text(text, "utf-8")
    words = translated(["pip", "install", "-r", "a.txt", "."], {}, cwd=tmp_path)
    assert (words and words[-3:]) == (None if line else [".", "six==1", 'b[c]; os_name == "posix"'])


def test_pips_index_is_kept(tmp_path):
    (tmp_path / "pip.conf").write_text("[global]\nindex_url = http://a\nfind-links = /b\n  /c")
    settings = pip_settings({"PIP_CONFIG_FILE": str(tmp_path / "pip.conf"), "PIP_INDEX_URL": "/d"})
    kept = {name: settings[name] for name in ("index-url", "find-links")}
    assert not any("/d" in word for word in translated(["pip", "install", "six"], kept))
    assert for_uv(kept, installs=True) == {"UV_INDEX_URL": "/d", "UV_FIND_LINKS": "/b,/c"}


@pytest.mark.slow
def test_each_edit_is_what_gets_measured(project, tmp_path, monkeypatch):
    monkeypatch.setenv("ASVBOT_CACHE_DIR", str(tmp_path / "cache"))
    commands = {"build_command": [], "install_command": ["python -m pip install ."]}
    project.configure(environment_type="uv", **commands)
    project.commit({"pyproject.toml": PYPROJECT.format(dependencies=[])})

    def builds():
        return [log.stat().st_mtime_ns for log in cache.cache_dir().glob("*/*/build.log")]

    def head_after(files):
        """Its value, and whether that took a build."""
        before = builds()
        project.write(files)
        (case,) = project.compare("--uncommitted", "--no-previous").report.cases
        assert case.base == 1
        return round(case.head), builds() != before

    assert head_after({"lib.py": "COST = 2"}) == (2, True)
    assert head_after({"lib.py": "COST = 3"}) == (3, False)
    assert head_after({"lib.py": "COST = 4", "make.py": ""}) == (4, True)
