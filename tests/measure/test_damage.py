"""What a kill, a full disk or a stray write leaves behind costs no later run."""

import os
import subprocess
import sys

import pytest

from asvbot.host import seals
from asvbot.host.scratch import scratch_folder


def truncate(files):
    files = [file for file in files if file.is_file() and not file.is_symlink()]
    for file in files:
        os.truncate(file, file.stat().st_size // 2)
    assert files


@pytest.mark.slow
def test_a_cache_whose_every_file_is_cut_short_is_made_again(project, tmp_path):
    project.branch()
    project.write({"lib.py": "COST = 2"})
    env = {"ASVBOT_CACHE_DIR": str(cache := tmp_path / "cache")}
    project.compare("--uncommitted", env=env)
    truncate(cache.rglob("*"))
    done = project.compare("--uncommitted", env=env)
    assert (done.returncode, done.values) == (1, {"track_cost": (1, 2)}), done.stderr


@pytest.mark.slow
@pytest.mark.parametrize("pattern", ["lib.py", "lib.*.pyc", "result.json", "asv-*.json", "index"])
def test_one_damaged_file_of_a_build_is_made_again(project, tmp_path, pattern):
    install = "import shutil, sysconfig; shutil.copy('lib.py', sysconfig.get_path('purelib'))"
    commands = {"build_command": [], "uninstall_command": []}
    project.configure(environment_type="uv", install_command=["python install.py"], **commands)
    project.write({"install.py": install})
    project.branch({"lib.py": "COST = 2"})
    env = {"ASVBOT_CACHE_DIR": str(cache := tmp_path / "cache")}
    project.compare(env=env)
    truncate(cache.glob(f"environments/**/{pattern}"))
    project.commit({"lib.py": "COST = 3"})
    assert project.values(env=env) == {"track_cost": pytest.approx((1, 3))}


def test_a_seal_allows_new_files_and_nothing_else(tmp_path):
    (folder := tmp_path / "kept").mkdir()
    (folder / "file").write_text("whole")
    assert not seals.remove_if_damaged(folder)
    seals.seal(folder)
    (folder / "new").touch()
    assert not seals.remove_if_damaged(folder)
    (folder / "file").unlink()
    assert seals.remove_if_damaged(folder) and not folder.exists()


def test_a_killed_runs_scratch_goes_and_a_living_ones_stays(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    (users := tmp_path / "asvbot-demo").mkdir()
    script = "from asvbot.host.scratch import *\nwith scratch_folder(): os.kill(os.getpid(), 9)"
    with scratch_folder() as living:
        subprocess.run([sys.executable, "-c", script], env={**os.environ, "TMPDIR": str(tmp_path)})
        assert len(list(tmp_path.iterdir())) == 3
        with scratch_folder() as later:
            assert set(tmp_path.iterdir()) == {users, living, later}


def test_a_case_that_finds_the_disk_full_is_neither_blamed_nor_excused(project):
    project.suite(
        """
        def track_cost(): return lib.COST
        def track_writes(): return open("/dev/full", "wb", 0).write(b".")
        """
    )
    project.branch()
    done = project.compare()
    assert done.returncode == 3 and "The disk is full" in done.stdout
