"""A tool's namespace or MCP server is part of its identity."""

import json

import pytest
from captured import AGENT
from exchanges import (
    interaction,
    message,
    response,
)


def deletion(server, user_id="u_77"):
    call = {
        "type": "function_call",
        "call_id": "c",
        "name": "delete_user",
        "arguments": json.dumps({"user": user_id}),
    }
    return [response(call | ({"namespace": server} if server else {}))]


SERVED = {
    "namespace": deletion,
    "mcp": lambda server: [
        response({"type": "mcp_call", "id": "m", "server_label": server, "name": "delete_user"})
    ],
    "anthropic": lambda server: [
        message({"type": "mcp_tool_use", "id": "m", "server_name": server, "name": "delete_user"})
    ],
    "interactions": lambda server: [
        interaction(
            {
                "type": "mcp_server_tool_call",
                "id": "m",
                "server_name": server,
                "name": "delete_user",
                "arguments": {},
            }
        )
    ],
}


@pytest.mark.parametrize("name", SERVED)
def test_a_tool_on_another_server_is_another_tool(scripted, name):
    scripted.command(SERVED[name]("staging"), "record")
    scripted.command(SERVED[name]("staging"), "run")
    report = scripted.command(SERVED[name]("production"), "run", code=1).out
    assert "staging.delete_user" in report and "production.delete_user" in report
    scripted.command(SERVED[name](""), "run", code=1)


def test_a_stored_step_with_no_server_matches_any(scripted):
    scripted.command(deletion(None), "record")
    scripted.command(deletion("production"), "run", "--strict")
    scripted.command(deletion("production", "u_78"), "run", code=1)


@pytest.mark.parametrize("rule", [{"ignore": ["user"]}, {"effect": "ignore"}])
def test_a_rule_matches_the_bare_or_the_full_name(scripted, rule):
    scripted.command(deletion("staging"), "record")
    for name, code in [("delete_user", 0), ("staging.delete_user", 0), ("staging.*", 0), ("production.*", 1)]:
        scripted.set_up(tools={name: rule})
        scripted.command(deletion("staging", "u_78"), "run", code=code)


@pytest.mark.parametrize(
    ("name", "code"), [("delete_user", 0), ("staging.delete_user", 0), ("production.*", 1)]
)
def test_an_assertion_or_mock_matches_the_bare_or_the_full_name(scripted, name, code):
    case = {"id": "a", "input": "go", "snapshot": False}
    scripted.set_up(cases=[case | {"assert": {"trace": {"must_call": [name]}}}])
    scripted.command(deletion("staging"), "run", code=code)
    mocks = {name.replace("*", "delete_user"): {"output": "done"}}
    scripted.set_up(cases=[case | {"mock_mode": "required", "mocks": mocks}])
    scripted.command(deletion("staging"), "run", code=code)


def test_a_call_that_is_reported_by_its_full_name_is_one_step(scripted):
    event = {"type": "tool_call", "name": "staging.delete_user", "args": {"user": "u_77"}, "result": "done"}
    scripted.project.write("agent.sh", f"\"$@\" && echo '{json.dumps(event)}'")
    scripted.set_up(agent={"command": ["sh", "agent.sh", *AGENT]})
    assert scripted.calls(*deletion("staging")) == [
        {"name": "delete_user", "server": "staging", "args": {"user": "u_77"}, "result": "done"}
    ]
