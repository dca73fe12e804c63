"""What one call adds to the peak, with no `peakmem_` benchmark."""

import pytest

SUITE = """
    def setup(): bytearray(b"x") * (60 << 20)
    def time_grows(): bytearray(b"x") * (lib.SIZE << 20); spend(1)
    def time_a_little(): bytearray(b"x") * (lib.SIZE + 20 << 20); spend(1)
    def time_steady(): bytearray(b"x") * (8 << 20); spend(1)
    number = repeat = 1
"""


@pytest.mark.parametrize(("setting", "status"), [("", 0), ("memory_threshold = 50", 1)])
def test_growth_informs_and_counts_by_a_setting(project, setting, status):
    project.suite(SUITE, clock=True)
    project.write({"lib.py": "SIZE = 4", ".asvbot/settings.toml": setting})
    project.branch({"lib.py": "SIZE = 10"})
    done = project.compare()
    kinds = {name: [f.kind for f in case.findings] for name, case in done.cases.items()}
    assert kinds == {
        "time_grows": ["memory-over-threshold" if setting else "memory-grew"],
        "time_a_little": ["memory-grew"],
        "time_steady": [],
    }
    assert done.returncode == status and "one call needs more memory" in done.stdout
    memory = done.cases["time_grows"].memory
    assert memory == pytest.approx({"base": 4 << 20, "head": 10 << 20}, abs=1 << 20)
