"""Of several pins that move together, the one that did it."""

import zipfile

import pytest

pytestmark = pytest.mark.slow


def wheel(folder, name, version, cost):
    info = f"{name}-{version}.dist-info"
    with zipfile.ZipFile(folder / f"{name}-{version}-py3-none-any.whl", "w") as archive:
        archive.writestr(f"shared/{name}.py", f"COST = {cost}")
        archive.writestr(
            f"{info}/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}"
        )
        archive.writestr(
            f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any"
        )
        archive.writestr(
            f"{info}/RECORD", f"shared/{name}.py,,\n{info}/METADATA,,\n{info}/WHEEL,,\n"
        )


def test_the_one_package_is_named_though_they_share_a_folder(project):
    names = ("alpha", "beta", "gamma")
    (project.path / "wheels").mkdir()
    for name in names:
        for version in (1, 2):
            wheel(
                project.path / "wheels", name, version, 5 if (name, version) == ("beta", 2) else 1
            )
    install = "in-dir={build_dir} python -m pip install --no-index -f wheels -r pins.txt"
    project.configure(
        environment_type="uv", build_command=[], install_command=[install], uninstall_command=[]
    )
    suite = """
        from shared import alpha, beta, gamma
        def track_cost(): return alpha.COST + beta.COST + gamma.COST
    """
    project.write({"benchmarks/suite.py": suite, "pins.txt": "".join(f"{n}==1\n" for n in names)})
    project.branch({"pins.txt": "".join(f"{name}==2\n" for name in names)})
    done = project.compare("--explain")
    assert done.cases["track_cost"].cause.culprit.packages == {"beta": ("1", "2")}
    assert "The package that did it: beta 1 → 2." in done.stdout
