import json
import re

import pytest
from harness import call


def commands_in(text):
    return [line for line in text.splitlines() if line.lstrip().startswith("::")]


def test_annotations_are_on_the_line_of_the_case(project, shop, github):
    shop.record(["passes", "refund"])
    shop.behave("refund", amount=490)
    line = project.read("trodden.yaml").splitlines().index('      "id": "refund",') + 1
    result = project.trodden("ci", code=1, env={"GITHUB_WORKSPACE": str(project.root.parent)})

    (command,) = commands_in(result.out)
    place = re.match(
        r"::error file=project/trodden.yaml,line=(\d+),title=REGRESSED support/refund::", command
    )
    assert int(place[1]) in (line - 1, line)
    assert "amount: 49 → 490%0A" in command
    assert github.requests == []


def test_the_step_summary_is_appended_and_json_stays_parseable(project, shop, github):
    shop.record(["refund"])
    shop.behave("refund", amount=490)
    github.summary.write_text("earlier\n")
    result = project.trodden("ci", "--json", code=1)
    assert result.verdicts == {"refund": "REGRESSED"}
    assert len(commands_in(result.err)) == 1
    assert github.summary.read_text().startswith("earlier\n\n## ❌ trodden: 1 suspicious")
    assert json.loads(project.read(".trodden/reports/report.json")) == result.json


def test_outside_actions_there_are_no_commands(project, shop):
    shop.record(["refund"])
    shop.behave("refund", amount=490)
    assert commands_in(project.trodden("ci", code=1).out) == []


def test_agent_text_issues_no_workflow_command(project, shop, github):
    shop.unruly_text_everywhere()
    result = project.trodden("ci", "--verbose", code=3)
    commands = commands_in(result.out + result.err)
    assert len(commands) == 3
    assert all(
        re.match(r"::error file=trodden.yaml,line=\d+,title=[^:,]+::", command) for command in commands
    )
    assert "a%2Cb%3Ac%25::" in result.out
    assert "##[" not in result.out


@pytest.mark.parametrize("login", ["github-actions[bot]", "an-app[bot]", "a-person"])
def test_one_comment_is_kept_up_to_date_and_no_other_is_touched(project, shop, github, login):
    github.login = login
    shop.record(["refund"])
    shop.behave("refund", amount=490)
    project.trodden("ci", "--comment", code=1)
    (ours,) = github.comments
    assert "amount: 49 → 490" in ours["body"]
    assert "trodden approve --from report.json refund" in ours["body"]

    github.comments.clear()
    github.add("someone-else", ours["body"])
    github.add("another[bot]", ours["body"])
    github.add(login, "> " + ours["body"])
    for number in range(230):
        github.add("someone-else", f"comment {number}")
    others = json.loads(json.dumps(github.comments))
    github.add(login, ours["body"])

    shop.behave("refund")
    project.trodden("ci", "--comment")
    assert github.comments[:-1] == others
    assert "✅ trodden: 0 suspicious · 0 expected · 1 passed" in github.comments[-1]["body"]


def test_each_key_has_its_own_comment(project, shop, github):
    shop.record(["refund"])
    for key in ("replay", "live", "replay"):
        project.trodden("ci", "--comment-key", key)
    assert len(github.comments) == 2


def test_a_large_result_fits_the_comment_with_the_worst_first(project, shop, github):
    ids = [f"case{n}" for n in range(200)]
    shop.record(ids)
    for case_id in ids:
        shop.behave(case_id, extra=[call(f"get_{'é' * 300}{n}", {"q": "`" * 300}) for n in range(3)])
    shop.behave("case199", amount=490)
    assert "warning" not in project.trodden("ci", "--comment", code=1).err
    body = github.comments[0]["body"]
    assert 50_000 < len(body.encode()) <= 65_536
    assert body.index("support/case199") < body.index("DRIFTED")
    assert re.search(r"… and \d+ more cases", body)
    assert body.count("<details") == body.count("</details>")


@pytest.mark.parametrize(("amount", "code"), [(49, 0), (490, 1)])
def test_a_read_only_token_warns_and_keeps_the_exit_code(project, shop, github, amount, code):
    github.read_only = True
    shop.record(["refund"])
    shop.behave("refund", amount=amount)
    result = project.trodden("ci", "--comment", code=code)
    assert "no comment was posted: GitHub answered 403" in result.err
    assert "pull-requests: write" in result.err


@pytest.mark.parametrize(
    ("env", "warning"),
    [
        ({"GITHUB_TOKEN": ""}, "GITHUB_TOKEN is not set"),
        ({"GITHUB_TOKEN": "an-expired-token"}, "401 Bad credentials"),
        ({"GITHUB_EVENT_PATH": "absent.json"}, "absent.json"),
        ({"GITHUB_EVENT_PATH": "", "GITHUB_REF": "refs/heads/main"}, "not for a GitHub pull request"),
        ({"GITHUB_STEP_SUMMARY": "no/such/folder", "GITHUB_TOKEN": ""}, "no step summary"),
    ],
)
def test_a_job_that_cannot_comment_says_why_and_passes(project, shop, github, env, warning):
    shop.record(["refund"])
    assert warning in project.trodden("ci", "--comment", env=env).err
    assert github.comments == []


def test_the_pull_request_is_found_from_other_events_and_from_the_ref(project, shop, github):
    shop.record(["refund"])
    for event, ref in [
        ({"issue": {"number": 7, "pull_request": {}}}, "refs/heads/main"),
        ({"workflow_run": {"pull_requests": [{"number": 7}]}}, "refs/heads/main"),
        ({}, "refs/pull/7/merge"),
    ]:
        github.comments.clear()
        github.event.write_text(json.dumps(event))
        project.trodden("ci", "--comment", env={"GITHUB_REF": ref})
        assert len(github.comments) == 1


def test_a_shard_leaves_the_comment_to_merge(project, shop, github):
    shop.record(["a", "b"])
    assert "merge --comment" in project.trodden("ci", "--comment", "--shard", "1/2").err
    assert github.requests == []
