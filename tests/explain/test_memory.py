"""What one call adds to the peak, with no `peakmem_` benchmark."""

import pytest

pytestmark = pytest.mark.slow

SUITE = """
    def setup(): bytearray(b"x") * (12 << 20)
    def time_much(): bytearray(b"x") * (lib.SIZE << 20); spend(1)
    def time_some(): bytearray(b"x") * (lib.SIZE + 6 << 20); spend(1)
    def time_none(): bytearray(b"x") * (4 << 20); spend(1)
    number = repeat = 1
"""


def test_growth_informs_and_counts_as_worse_past_the_setting(project):
    project.suite(SUITE, clock=True)
    project.write({"lib.py": "SIZE = 2", ".asvbot/settings.toml": "memory_threshold = 90"})
    project.branch({"lib.py": "SIZE = 6"})
    done = project.compare()
    found = {name: ([f.kind for f in c.findings], c.is_worse) for name, c in done.cases.items()}
    assert found == {
        "time_much": (["memory-over-threshold"], True),
        "time_some": (["memory-grew"], False),
        "time_none": ([], False),
    }
    assert done.returncode == 1 and "one call needs more memory: " in done.stdout
    memory = done.cases["time_much"].memory
    assert memory == pytest.approx({"base": 2 << 20, "head": 6 << 20}, abs=1 << 20)
