import os
import re
import shutil
import subprocess

import pytest
import yaml
from harness import BINARY, CACHE, ROOT, Project

ACTION = yaml.safe_load((ROOT / "action.yml").read_text())


class Runner:
    """Runs the action's own scripts as a runner would. The cache is a folder, and the build a copy."""

    def __init__(self, project, folder):
        self.project = project
        self.folder = folder
        self.checkout = Project(folder / "action")
        for name in ("CMakeLists.txt", "include/a.hpp", "src/a.cpp"):
            self.checkout.write(name, "one")
        self.checkout.write(
            ".ci/build", f"#!/bin/sh\necho built >> log\ninstall -D '{BINARY}' build/trodden\n"
        )

    def run(self, **given):
        temp = self.folder / "temp"
        shutil.rmtree(temp, ignore_errors=True)
        temp.mkdir()
        values = {
            f"inputs.{name}": given.get(name, spec["default"]) for name, spec in ACTION["inputs"].items()
        }
        token = self.project.env["GITHUB_TOKEN"] if values["inputs.comment"] == "true" else ""
        values["inputs.comment == 'true' && inputs.github-token || ''"] = token
        values["runner.temp"] = str(temp)
        files = {"GITHUB_OUTPUT": temp / "output", "GITHUB_PATH": temp / "path"}
        env = files | {"RUNNER_TEMP": temp, "GITHUB_ACTION_PATH": self.checkout.root}

        def fill(text):
            return re.sub(r"\$\{\{ (.*?) \}\}", lambda match: values[match[1]], text)

        hit = False
        for step in ACTION["runs"]["steps"]:
            if "if" in step and hit:
                continue
            if "uses" in step:
                values["steps.source.outputs.key"] = (
                    files["GITHUB_OUTPUT"].read_text().strip().removeprefix("key=")
                )
                kept, path = self.folder / fill(step["with"]["key"]), fill(step["with"]["path"])
                if "/save@" in step["uses"]:
                    shutil.copytree(path, kept)
                elif hit := kept.exists():
                    shutil.copytree(kept, path)
                continue
            assert "${{" not in step["run"]
            result = self.project.command(
                *["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]],
                env=env | {name: fill(value) for name, value in step.get("env", {}).items()},
                cwd=fill(step.get("working-directory", ".")),
                code=None,
            )
            if result.code != 0:
                break
        return result


@pytest.fixture
def runner(project, github, tmp_path):
    return Runner(project, tmp_path / "runner")


def test_the_action_builds_once_for_each_source_and_comments(shop, github, runner):
    shop.record(["refund"])
    shop.behave("refund", amount=490)
    assert runner.run().code == 1
    assert "REGRESSED" in github.comments[0]["body"]

    shop.behave("refund")
    assert runner.run(comment="false").code == 0
    assert "REGRESSED" in github.comments[0]["body"]
    assert runner.checkout.read("log") == "built\n"

    runner.checkout.write("src/a.cpp", "two")
    assert runner.run().code == 0
    assert runner.checkout.read("log") == "built\nbuilt\n"


def test_inputs_arrive_as_words_and_are_not_expanded(project, runner):
    project.write("sub dir/my $agent.sh", "#!/bin/sh\necho yes\n")
    project.write("sub dir/it's.yaml", {"cases": [{"id": "a $HOME *", "input": 1}, {"id": "b", "input": 2}]})
    inputs = {"script": "./my $agent.sh", "config": "it's.yaml", "working-directory": "sub dir"}
    assert runner.run(args="--case 'a $HOME *'\n--json", **inputs).verdicts == {"a $HOME *": "NEW"}

    unclosed = runner.run(args="--case 'b", **inputs)
    assert unclosed.code != 0
    assert "quote" in unclosed.err


def test_the_action_merges_shards(shop, github, runner):
    shop.record(["a", "b"])
    for shard in (1, 2):
        runner.run(args=f"--shard {shard}/2 --json --output shards/{shard}/report.json", comment="false")
    assert runner.run(command="merge", args="shards --report html").code == 0
    assert "2 passed" in github.comments[0]["body"]


@pytest.fixture
def actionlint():
    folder = CACHE / "actionlint"
    if not shutil.which("actionlint") and not folder.exists() and shutil.which("micromamba"):
        subprocess.run(
            ["micromamba", "create", "-qy", "-p", folder, "-c", "conda-forge", "actionlint"], check=True
        )
    found = shutil.which("actionlint", path=os.environ["PATH"] + os.pathsep + str(folder / "bin"))
    return found or pytest.skip("neither actionlint nor micromamba is installed")


@pytest.mark.slow
def test_actionlint_accepts_the_action_and_the_workflows(project, actionlint):
    project.git("init", "-q")
    shutil.copy(ROOT / "action.yml", project.root)
    for path in [*(ROOT / ".github/workflows").iterdir(), *(ROOT / "examples/ci").glob("github*")]:
        project.write(f".github/workflows/{path.name}", path.read_text().replace("OWNER/trodden@main", "./"))
    # actionlint reads steps only in a workflow.
    inputs = {name: {"type": "string"} for name in ACTION["inputs"]}
    job = {"runs-on": "ubuntu-latest", "steps": ACTION["runs"]["steps"]}
    project.write(
        ".github/workflows/steps.yml", {"on": {"workflow_call": {"inputs": inputs}}, "jobs": {"a": job}}
    )
    project.command(actionlint)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("schema", "file"),
    [
        ("github-actions", "action.yml"),
        ("gitlab-ci", "examples/ci/gitlab.yml"),
        ("circle-ci", "examples/ci/circleci.yml"),
        ("azure-pipelines", "examples/ci/azure-pipelines.yml"),
    ],
)
def test_each_file_follows_the_schema_of_its_service(project, tools, schema, file):
    dialect = ["--regex-variant", "nonunicode"] if schema == "azure-pipelines" else []
    project.command(tools / "check-jsonschema", "--builtin-schema", f"vendor.{schema}", *dialect, ROOT / file)
