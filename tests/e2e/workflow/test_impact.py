"""--changed-only and --staged, in real git repositories."""

import pytest
from harness import Project

EVERYTHING = {"refund", "refund-smoke", "search", "row"}
MAPPINGS = [
    {"files": ["agents/refund/**", "prompts/refund.*"], "suites": ["refunds"]},
    {"files": ["agents/search"], "suites": ["search"]},
    {"files": ["**/*.md"], "suites": []},
]


def commit(project):
    project.git("add", "-A")
    project.git("commit", "-qm", "change")


def set_up(project, folder=".", **settings):
    files = {
        "trodden.yaml": {"agent": {"command": "echo hi"}, "suites": ["suites/*.yaml"]} | settings,
        "suites/refunds.yaml": "suite: refunds\ncases: [{id: refund}, {id: refund-smoke, tags: [smoke]}]",
        "suites/search.yaml": "suite: search\ncases: [{id: search}]\ndataset: rows.jsonl",
        "suites/rows.jsonl": '{"id": "row"}',
        "agents/refund/agent.py": "refund = 1\n",
        "agents/search/agent.py": "search = 1\n",
    }
    for name, content in files.items():
        project.write(f"{folder}/{name}", content)
    project.git("init", "-qb", "main")
    project.trodden("record", cwd=folder)
    commit(project)
    project.git("checkout", "-qb", "work")
    return project


@pytest.fixture
def repo(project):
    return set_up(project, impact={"mappings": MAPPINGS})


def selected(project, *flags, **options):
    return set(
        project.trodden("run", "--json", *flags or ["--changed-only", "--base", "main"], **options).verdicts
    )


def append(project, name):
    project.write(name, project.read(name) + "\n")


def test_a_committed_change_selects_its_suites_and_says_why(repo):
    append(repo, "agents/refund/agent.py")
    commit(repo)
    assert selected(repo) == {"refund", "refund-smoke"}
    shown = repo.trodden("run", "--changed-only")
    assert (
        "refunds, because it is mapped to agents/refund/**: agents/refund/agent.py" in shown.out + shown.err
    )


def test_what_main_gained_since_does_not_count(repo):
    repo.git("checkout", "-q", "main")
    append(repo, "agents/refund/agent.py")
    commit(repo)
    repo.git("checkout", "-q", "work")
    assert selected(repo) == set()


def test_uncommitted_untracked_deleted_and_renamed_files_count(repo):
    repo.write("prompts/refund.é \n.txt", "new")
    assert selected(repo) == {"refund", "refund-smoke"}
    repo.git("clean", "-qfd")
    (repo.root / "agents/search/agent.py").unlink()
    assert selected(repo) == {"search", "row"}
    repo.git("checkout", "-q", ".")
    repo.git("mv", "agents/search/agent.py", "agents/refund/moved.py")
    commit(repo)
    assert selected(repo) == EVERYTHING


@pytest.mark.parametrize(
    ("name", "cases"),
    [
        ("suites/search.yaml", {"search", "row"}),
        ("suites/rows.jsonl", {"row"}),
        ("baselines/refunds/refund.json", {"refund"}),
        ("trodden.yaml", EVERYTHING),
    ],
)
def test_the_projects_own_files_select_their_cases(project, name, cases):
    set_up(project, impact={"unmapped": "none"})
    append(project, name)
    assert selected(project) == cases


def test_a_deleted_baseline_selects_its_case(repo):
    (repo.root / "baselines/search/row.json").unlink()
    assert selected(repo, code=1) == {"row"}


@pytest.mark.parametrize(
    ("rule", "cases"), [(None, EVERYTHING), ("smoke", {"refund-smoke"}), ("none", set())]
)
def test_the_rule_for_unmapped_files(project, rule, cases):
    set_up(project, impact={"mappings": MAPPINGS, "unmapped": rule})
    project.write("library.py", "x")
    assert selected(project) == cases


def test_selecting_nothing_is_said_and_passes(repo):
    repo.write("docs/guide.md", "words")
    shown = repo.trodden("run", "--changed-only", "--base", "main")
    assert "no case" in shown.out + shown.err


def test_staged_looks_at_the_index_alone(repo):
    append(repo, "agents/refund/agent.py")
    repo.git("add", "-A")
    append(repo, "agents/search/agent.py")
    repo.write("untracked.py", "x")
    assert selected(repo, "--staged") == {"refund", "refund-smoke"}


def test_agentguards_file_is_found_and_falls_back_to_smoke(project):
    project.write(
        "agentguard-impact.yml", 'mappings:\n  - files: ["agents/s*.py"]\n    tests: ["search", "retired"]\n'
    )
    set_up(project)
    append(project, "agents/search/agent.py")
    assert selected(project) == {"search", "row"}
    project.write("library.py", "x")
    assert selected(project) == {"search", "row", "refund-smoke"}


def test_a_mapping_to_no_known_suite_is_an_error(project):
    set_up(project, impact={"mappings": [{"files": "agents", "suites": "refund"}]})
    assert "Did you mean 'refunds'?" in project.trodden("validate").err
    append(project, "agents/refund/agent.py")
    assert "Did you mean 'refunds'?" in project.trodden("run", "--changed-only", code=2).err


def test_a_project_inside_a_larger_repository(project):
    set_up(project, "app", impact={"mappings": [*MAPPINGS, {"files": "../common/**", "suites": "search"}]})
    project.write("common/tool.py", "x")
    assert selected(project, cwd="app") == {"search", "row"}
    (project.root.parent / "link").symlink_to(project.root / "app")
    assert selected(project, "--changed-only", "--config", "../link/trodden.yaml") == {"search", "row"}


def test_a_script_is_narrowed_to_the_suites_that_it_announces(project):
    start = """echo '{"type":"start","suite":"%s","case":"%s"}'; echo '{"type":"output","value":1}'; """
    project.write(
        "trodden.yaml",
        {
            "agent": {"command": start % ("refunds", "r") + start % ("search", "s")},
            "impact": {"mappings": MAPPINGS},
        },
    )
    project.git("init", "-qb", "main")
    project.trodden("record")
    commit(project)
    project.write("agents/search/agent.py", "x")
    assert selected(project) == {"s"}
    project.write("trodden.yaml", project.read("trodden.yaml").replace('"search"\n', '"serach"\n'))
    project.git("commit", "-qam", "mistype a suite")
    assert selected(project) == {"r", "s"}


def test_a_base_that_cannot_be_found_names_the_fix(repo):
    assert "no revision 'mian'" in repo.trodden("run", "--changed-only", "--base", "mian", code=2).err
    append(repo, "agents/refund/agent.py")
    commit(repo)
    repo.git("clone", "-q", "--depth=1", repo.root.as_uri(), "../shallow")
    clone = Project(repo.root.parent / "shallow")
    message = clone.trodden("run", "--changed-only", "--base", "origin/main", code=2).err
    assert "fetch-depth: 0" in message
    fix = message[message.index("git fetch") :].splitlines()[0]
    clone.command("sh", "-c", fix)
    assert selected(clone, "--changed-only", "--base", "origin/main") == {"refund", "refund-smoke"}


def test_outside_a_repository(project):
    project.configure(cases=[{"id": "a"}])
    ceiling = {"GIT_CEILING_DIRECTORIES": str(project.root.parent)}
    assert "git repository" in project.trodden("run", "--staged", env=ceiling, code=2).err


def test_a_prompt_that_a_bundle_tests_may_be_an_agents_too(project):
    project.write("prompt.txt", "Hello")
    project.write("rows.jsonl", '{"id": "greeting", "input": {}}')
    files = {"prompt_path": "../prompt.txt", "dataset_path": "../rows.jsonl"}
    project.write("suites/bundle.yaml", {"name": "bundle", "provider": {"name": "mock"}} | files)
    set_up(project, impact={"unmapped": "smoke"})
    append(project, "prompt.txt")
    assert selected(project) == {"greeting", "refund-smoke"}


@pytest.mark.parametrize(
    ("name", "content", "gone"),
    [
        ("suites/refunds.yaml", "suite: refunds\ncases: [{id: refund}]", "refund-smoke"),
        ("suites/rows.jsonl", '{"id": "other"}', "row"),
    ],
)
def test_a_case_that_was_removed_is_missing(repo, name, content, gone):
    repo.write(name, content)
    verdicts = repo.trodden("run", "--json", "--changed-only", code=1).verdicts
    assert [case for case, verdict in verdicts.items() if verdict == "MISSING"] == [gone]


@pytest.mark.parametrize("flag", ["--changed-only", "--staged"])
@pytest.mark.parametrize("ignore", ["none", "all"])
def test_a_mapping_reaches_into_a_submodule(project, flag, ignore):
    library = Project(project.root / "lib")
    library.write("prompts/search.txt", "one")
    library.git("init", "-q")
    commit(library)
    project.write(".gitmodules", f'[submodule "lib"]\npath = lib\nurl = ./lib\nignore = {ignore}\n')
    mappings = [{"files": ["/lib/prompts/*.txt"], "suites": ["search"]}]
    set_up(project, impact={"mappings": mappings, "unmapped": "none"})
    project.git("submodule", "init")
    append(library, "prompts/search.txt")
    commit(library)
    project.git("update-index", "lib")
    assert selected(project, flag) == {"search", "row"}


def test_a_glob_with_alternatives_is_refused(project):
    project.configure(impact={"mappings": [{"files": ["src/*.{py,js}"], "suites": []}]})
    assert "List a glob for each" in project.trodden("validate", code=2).err
