import os
import re
import shutil
import subprocess
import tarfile
from pathlib import Path

import pytest
from harness import BINARY, Project

pytestmark = pytest.mark.slow

INSTALLED = {
    "bin/trodden",
    "share/man/man1/trodden.1",
    "share/bash-completion/completions/trodden",
    "share/zsh/vendor-completions/_trodden",
    "share/fish/vendor_completions.d/trodden.fish",
    "share/doc/trodden/LICENSE",
}


@pytest.fixture(scope="module")
def packages(tmp_path_factory):
    folder = tmp_path_factory.mktemp("packages")
    subprocess.run(["cpack", "--config", BINARY.parent / "CPackConfig.cmake", "-B", folder], check=True)
    return folder


def test_the_tarball_holds_the_binary_and_its_manuals(packages):
    with tarfile.open(next(packages.glob("*.tar.gz"))) as archive:
        names = {member.name.split("/", 1)[1] for member in archive if member.size > 0}
    assert names >= INSTALLED


def test_the_deb_needs_only_the_c_library(project, packages):
    (deb,) = packages.glob("*.deb")
    assert re.fullmatch(r"libc6 \(>= [\d.]+\)\n", project.command("dpkg-deb", "--field", deb, "Depends").out)
    project.command("dpkg-deb", "--extract", deb, ".")
    assert {name.removeprefix("usr/") for name in project.files("usr")} >= INSTALLED
    needed = re.findall(r"NEEDED +(\S+)", project.command("objdump", "-p", "usr/bin/trodden").out)
    assert {name for name in needed if not name.startswith("ld-")} <= {"libc.so.6", "libm.so.6"}


def test_from_git_init_to_an_approval_of_what_ci_saw(project, github, packages, tmp_path):
    project.command("dpkg-deb", "--extract", next(packages.glob("*.deb")), tmp_path / "installed")
    others = [
        folder for folder in project.env["PATH"].split(os.pathsep) if not Path(folder, "trodden").exists()
    ]
    project.env["PATH"] = os.pathsep.join([str(tmp_path / "installed/usr/bin"), *others])
    laptop = Project(tmp_path / "laptop")
    laptop.env["PATH"] = project.env["PATH"]

    def checkout():
        shutil.rmtree(project.root)
        laptop.git("clone", "-q", ".", project.root)

    def pipeline(code):
        for shard in (1, 2, 3):
            checkout()
            project.command("trodden", "ci", "--shard", f"{shard}/3", code=None)
            shutil.copytree(
                project.root / ".trodden/reports", tmp_path / f"shards/{shard}", dirs_exist_ok=True
            )
        checkout()
        project.command("trodden", "merge", tmp_path / "shards", "--comment", code=code)
        (comment,) = github.comments
        return comment["body"]

    laptop.git("init", "-q")
    laptop.command("trodden", "init")
    agent = laptop.read("example_agent.py") + f"open({str(tmp_path / 'runs')!r}, 'a').write('ran')\n"
    laptop.write("example_agent.py", agent)
    more_cases = "".join(f"  - {{id: refund-{n}, input: Please refund order {n}}}\n" for n in range(4))
    laptop.write("trodden.yaml", laptop.read("trodden.yaml") + more_cases)
    laptop.command("trodden", "record")
    laptop.command("trodden", "hook", "install")
    laptop.git("add", ".")
    laptop.git("commit", "-qm", "Test the agent")
    assert "✅" in pipeline(code=0)

    laptop.write("example_agent.py", agent.replace("amount = 49", "amount = 50"))
    assert "amount: 49 → 50" in laptop.git("commit", "-qam", "Round up", code=1).err
    laptop.git("commit", "-qam", "Round up", "--no-verify")
    comment = pipeline(code=1)
    assert "5 suspicious · 0 expected · 1 passed" in comment

    runs = (tmp_path / "runs").read_text()
    shutil.rmtree(laptop.root / ".trodden")
    shutil.copy(project.root / ".trodden/reports/report.json", laptop.root)
    laptop.command("sh", "-c", re.search(r"```sh\n(.*)\n```", comment)[1])
    assert (tmp_path / "runs").read_text() == runs
    laptop.git("commit", "-qam", "Accept the rounding")
    assert "✅" in pipeline(code=0)
