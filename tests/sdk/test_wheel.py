"""The wheel, built from the checkout and installed outside it."""

import subprocess
import sys
import zipfile

import pytest
from harness import ROOT, Project

pytestmark = pytest.mark.slow


def test_the_wheel_holds_the_binary_the_package_and_the_plugin(tmp_path, samples):
    uv = [sys.executable, "-m", "uv", "--quiet"]
    # With the usual compiler name and depth of build folder, so that ccache finds the same commands again.
    build = f"-Cbuild-dir={ROOT / 'build-wheel'}"
    subprocess.run(
        ["env", "CXX=c++", f"CCACHE_BASEDIR={ROOT}", *uv, "build", "--wheel", build, "-o", tmp_path, ROOT],
        check=True,
    )
    (wheel,) = tmp_path.glob("trodden-*-py3-none-*.whl")
    assert "trodden/py.typed" in zipfile.ZipFile(wheel).namelist()
    subprocess.run([*uv, "venv", "--python", sys.executable, tmp_path / "venv"], check=True)
    subprocess.run(
        [*uv, "pip", "install", "--python", tmp_path / "venv", wheel, f"pytest=={pytest.__version__}"],
        check=True,
    )

    scripts = tmp_path / "venv" / "bin"
    user = Project(tmp_path / "user")
    user.write("agent.py", samples["plain"])
    user.write("test_support.py", samples["pytest"])
    activated, not_activated = {"PATH": str(scripts)}, {"PATH": str(user.root)}
    user.command("trodden", "record", "agent.py", env=activated)
    user.command(scripts / "pytest", "--trodden-update", env=not_activated)
    user.write("agent.py", samples["plain"].replace("49", "490"))
    assert (
        "REGRESSED" in user.command("python", "-m", "trodden", "run", "agent.py", env=activated, code=1).out
    )
    assert "REGRESSED" in user.command(scripts / "pytest", env=not_activated, code=1).out


def test_a_missing_library_stops_the_build_with_its_install_line(tmp_path):
    no_headers = [
        f"-Ccmake.define.CMAKE_FIND_ROOT_PATH={tmp_path}",
        "-Ccmake.define.CMAKE_FIND_ROOT_PATH_MODE_INCLUDE=ONLY",
    ]
    command = [sys.executable, "-m", "uv", "build", "--wheel", *no_headers, "-o", tmp_path, ROOT]
    built = subprocess.run(command, capture_output=True, text=True)
    assert built.returncode != 0
    assert "sudo apt-get install libcli11-dev" in built.stdout + built.stderr
