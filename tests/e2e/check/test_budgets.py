"""Ceilings, drift against the baseline, and prices."""

import pytest
from harness import output


def model_call(input_tokens=900, output_tokens=100, model="gpt-4o", **fields):
    return {
        "type": "llm_call",
        "model": model,
        "input_tokens": input_tokens,
        "output_tokens": output_tokens,
    } | fields


def judged(project, *events, command="run", env=None, **settings):
    project.script("a", *events, output("done"))
    project.configure(**{"cases": [{"id": "a", "input": "hi"}], "snapshot": False} | settings)
    if command == "record":
        return project.trodden("record")
    result = project.trodden("run", "--json", code=None, env=env)
    assert result.code in (0, 1), result.err
    return result.case("a")


@pytest.mark.parametrize(
    ("key", "limit"),
    [
        ("max_total_tokens", 1000),
        ("max_input_tokens", 900),
        ("max_output_tokens", 100),
        ("max_cost_usd", 0.00325),
    ],
)
def test_a_ceiling_may_be_reached_but_not_passed(project, key, limit):
    for settings in ({"budget": {key: limit}}, {"assert": {"budgets": {key: limit}}}):
        assert judged(project, model_call(), **settings)["verdict"] == "PASS"
        (failure,) = judged(project, model_call(901, 101), **settings)["failures"]
        assert (failure["kind"], failure["expected"]) == ("budget", limit)


@pytest.mark.parametrize("key", ["max_latency_ms", "max_duration_ms"])
def test_latency_is_that_of_the_whole_case(project, key):
    slow = {"command": "sleep 0.05; echo done"}
    assert judged(project, agent=slow, budget={key: 600_000})["verdict"] == "PASS"
    assert judged(project, agent=slow, budget={key: 20})["failures"][0]["rule"] == f"budget.{key}"


def test_a_latency_that_the_agent_reports_counts_too(project):
    assert (
        judged(project, model_call(latency_ms=900_000), budget={"max_latency_ms": 600_000})["verdict"]
        == "FAILED"
    )


@pytest.mark.parametrize(
    "settings",
    [
        {"budget": {"max_tokens_increase": 0.2}},
        {"budget": {"max_cost_increase": 0.2}},
        {"assert": {"regression": {"compare_to_baseline": True, "allowed_total_token_increase_pct": 20}}},
        {"assert": {"regression": {"compare_to_baseline": True, "allowed_cost_increase_pct": 20}}},
    ],
)
def test_drift_is_measured_from_the_baseline(project, settings):
    assert "no baseline" in judged(project, model_call(), **settings)["failures"][0]["message"]
    judged(project, model_call(), command="record", **settings)
    assert judged(project, model_call(1080, 120), **settings)["verdict"] == "PASS"
    over = judged(project, model_call(2340, 260), snapshot=True, **settings)
    assert "+160%" in over["failures"][0]["message"]
    assert over["changes"] == []


@pytest.mark.parametrize(
    "settings",
    [
        {"budget": {"max_latency_increase": 0.3}},
        {"assert": {"regression": {"compare_to_baseline": True, "allowed_latency_increase_pct": 30}}},
    ],
)
def test_latency_drift(project, settings):
    judged(project, model_call(latency_ms=100_000), command="record", **settings)
    assert judged(project, model_call(latency_ms=130_000), **settings)["verdict"] == "PASS"
    assert judged(project, model_call(latency_ms=131_000), **settings)["verdict"] == "FAILED"


def test_a_new_case_under_a_drift_budget_can_be_approved(project):
    assert (
        judged(project, model_call(), snapshot=True, budget={"max_tokens_increase": 0.2})["verdict"] == "NEW"
    )
    project.trodden("approve")
    project.trodden("run")


def test_a_higher_usage_can_be_approved(project):
    settings = {"snapshot": True, "budget": {"max_tokens_increase": 0.2}}
    judged(project, model_call(), command="record", **settings)
    assert judged(project, model_call(5000), **settings)["verdict"] == "FAILED"
    project.trodden("approve", "--usage")
    project.trodden("run")


@pytest.mark.parametrize(
    ("key", "events", "cause"),
    [
        ("max_total_tokens", [], "no model call"),
        ("max_total_tokens", [model_call(), {"type": "llm_call", "model": "gpt-4o"}], "no such count"),
        (
            "max_cost_usd",
            [model_call(), model_call(model="house-model")],
            "no price for the model 'house-model'",
        ),
        (
            "max_cost_usd",
            [{"type": "llm_call", "model": "gpt-4o", "total_tokens": 5}],
            "input and output tokens",
        ),
    ],
)
def test_a_budget_on_an_unknown_figure_fails_and_says_why(project, key, events, cause):
    (failure,) = judged(project, *events, budget={key: 1_000_000})["failures"]
    assert cause in failure["message"]


def test_a_baseline_without_the_figure_fails(project):
    judged(project, command="record")
    (failure,) = judged(project, model_call(), budget={"max_tokens_increase": 0.2})["failures"]
    assert "the baseline has no total_tokens" in failure["message"]


def test_configured_prices_outrank_the_price_file_and_the_table(project):
    million = model_call(1_000_000, 0)
    project.write("prices.yaml", "gpt-4o: {input_per_mtok: 7, output_per_mtok: 1}")
    project.write(
        "manifest.json",
        {"providers": {"openai": {"gpt-4o": {"input_per_million": 8, "output_per_million": 1}}}},
    )
    own = {"prices": {"gpt-4o": {"input_per_mtok": 9, "output_per_mtok": 1}}}
    costs = [
        judged(project, million),
        judged(project, million, env={"TRODDEN_PRICING": "prices.yaml"}),
        judged(project, million, env={"TRODDEN_PRICING": "manifest.json"}),
        judged(project, million, env={"TRODDEN_PRICING": "prices.yaml"}, budget=own),
    ]
    assert [case["usage"]["cost_usd"] for case in costs] == [2.5, 7, 8, 9]
    assert "TRODDEN_PRICING" in project.trodden("run", env={"TRODDEN_PRICING": "gone.yaml"}, code=2).err


def test_the_budget_flag_needs_a_budget(project):
    judged(project, model_call(), budget={"max_total_tokens": 3000})
    project.trodden("run", "--budget")
    judged(project, model_call())
    project.trodden("run", "--budget", code=2)
