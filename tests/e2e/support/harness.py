"""Drives the real binary in a scratch folder, with a scrubbed environment."""

import fcntl
import hashlib
import json
import os
import shutil
import subprocess
import sys
import textwrap
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[3]
BINARY = Path(os.environ.get("TRODDEN_BINARY", ROOT / "build" / "trodden")).resolve()
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "trodden-tests"
KEPT_VARIABLES = ("ASAN_OPTIONS", "UBSAN_OPTIONS", "TSAN_OPTIONS", "TMPDIR")


@dataclass
class Result:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def verdicts(self):
        return {case["id"]: case["verdict"] for case in self.json["cases"]}

    def case(self, case_id):
        (found,) = [case for case in self.json["cases"] if case["id"] == case_id]
        return found


class Project:
    """A user's folder. `env` is the whole environment of every command run in it."""

    def __init__(self, root):
        self.root = Path(root)
        self.root.mkdir(parents=True, exist_ok=True)
        self.env = {name: os.environ[name] for name in KEPT_VARIABLES if name in os.environ}
        self.env |= {
            "PATH": os.pathsep.join(
                [str(BINARY.parent), str(Path(sys.executable).parent), os.environ["PATH"]]
            ),
            "HOME": str(self.root.parent),
            "LANG": "C.UTF-8",
            "PYTHONDONTWRITEBYTECODE": "1",
            "GIT_CONFIG_NOSYSTEM": "1",
            "GIT_AUTHOR_NAME": "test",
            "GIT_AUTHOR_EMAIL": "test@example.com",
            "GIT_COMMITTER_NAME": "test",
            "GIT_COMMITTER_EMAIL": "test@example.com",
        }

    def write(self, name, content):
        """Writes bytes as they are, text dedented, and anything else as JSON (which is also YAML)."""
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, str):
            content = textwrap.dedent(content).lstrip("\n").encode()
        elif not isinstance(content, bytes):
            content = json.dumps(content, indent=2, ensure_ascii=False).encode()
        path.write_bytes(content)
        if content.startswith(b"#!"):
            path.chmod(0o755)
        return path

    def read(self, name):
        return (self.root / name).read_text()

    def files(self, folder="baselines"):
        """The bytes of every file under the folder, by relative path."""
        paths = sorted((self.root / folder).rglob("*"))
        return {str(path.relative_to(self.root)): path.read_bytes() for path in paths if path.is_file()}

    def configure(self, **settings):
        """Writes trodden.yaml. The default agent prints what `script` last gave it for the case and run."""
        command = 'f="events/$TRODDEN_CASE"; [ -e "$f.$TRODDEN_RUN" ] && f="$f.$TRODDEN_RUN"; cat "$f"'
        self.write("trodden.yaml", {"agent": {"command": command}} | settings)

    def script(self, case_id, *events, run=None):
        name = case_id if run is None else f"{case_id}.{run}"
        self.write(f"events/{name}", event_lines(events).encode())

    def command(self, *arguments, code=0, env=None, stdin="", cwd=".", timeout=300):
        """Runs any program, and checks its exit code unless `code` is None."""
        done = subprocess.run(
            [str(argument) for argument in arguments],
            cwd=self.root / cwd,
            env=self.env | (env or {}),
            input=stdin.encode(),
            capture_output=True,
            timeout=timeout,
        )
        result = Result(done.returncode, done.stdout.decode(), done.stderr.decode())
        assert code in (None, result.code), f"exit {result.code}, not {code}\n{result.out}\n{result.err}"
        return result

    def trodden(self, *arguments, **options):
        return self.command(BINARY, *arguments, **options)

    def git(self, *arguments, **options):
        return self.command("git", *arguments, **options)

    def start(self, *arguments, env=None, **options):
        """Starts trodden without waiting for it."""
        pipes = {
            "stdin": subprocess.DEVNULL,
            "stdout": subprocess.PIPE,
            "stderr": subprocess.PIPE,
            "text": True,
        }
        return subprocess.Popen(
            [BINARY, *arguments], cwd=self.root, env=self.env | (env or {}), **pipes | options
        )


def call(name, args=None, /, **fields):
    return {"type": "tool_call", "name": name, "args": args or {}} | fields


def output(value):
    return {"type": "output", "value": value}


def event_lines(events):
    return "".join(json.dumps(event) + "\n" for event in events)


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.01)


def data_file(name):
    """A file of real runs. The test is skipped where TRODDEN_DATA is unset."""
    if not os.environ.get("TRODDEN_DATA"):
        pytest.skip("TRODDEN_DATA is not set")
    return Path(os.environ["TRODDEN_DATA"]) / name


@contextmanager
def cached_folder(pins):
    """Yields a folder named after the pinned versions, and whether it has yet to be filled."""
    folder = CACHE / hashlib.sha256(Path(pins).read_bytes()).hexdigest()[:16]
    CACHE.mkdir(parents=True, exist_ok=True)
    with folder.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        empty = not (folder / ".ready").exists()
        if empty:
            shutil.rmtree(folder, ignore_errors=True)
        yield folder, empty
        (folder / ".ready").touch()


def python_env(requirements):
    """The bin folder of a virtual environment with these requirements, to put first on PATH."""
    with cached_folder(requirements) as (folder, empty):
        if empty:
            uv = [sys.executable, "-m", "uv", "--quiet"]
            subprocess.run([*uv, "venv", "--python", sys.executable, folder], check=True)
            subprocess.run([*uv, "pip", "install", "--python", folder, "-r", requirements], check=True)
    return folder / "bin"


def node_env(package_folder):
    """The node_modules for the folder's package.json, to link into a project."""
    manifest = Path(package_folder) / "package.json"
    with cached_folder(manifest) as (folder, empty):
        if empty:
            folder.mkdir()
            shutil.copy(manifest, folder)
            subprocess.run(
                ["npm", "install", "--no-audit", "--no-fund", "--loglevel=error"], cwd=folder, check=True
            )
    return folder / "node_modules"
