"""Which of the messages that a model is sent are the user's own, and which the agent's."""

import pytest
from captured import assistant, chat, user
from harness import call, output

APPROVED = "Yes, it is approved. The fee is $49."
DENIED = "No, it is denied. The fee is $490."


def exchange(reply, *messages):
    response = {"choices": [{"message": assistant(reply)}]}
    return {
        "type": "llm_exchange",
        "provider": "openai",
        "request": chat(*messages)["body"],
        "response": response,
    }


def chain(question, draft, answer):
    return [exchange(draft, user(question)), exchange(answer, user(f"Decide on: {draft}"))]


def compared(project, before, after, question="Can I change my flight?"):
    project.configure(cases=[{"id": "a", "input": question}])
    project.script("a", *before)
    project.trodden("record")
    project.script("a", *after)
    return project.trodden("run", "--json", code=None).case("a")


@pytest.mark.parametrize("question", ["Can I change my flight?", {"flight": 7}, None])
@pytest.mark.parametrize(
    ("answer", "verdict"), [(DENIED, "REGRESSED"), ("Yes, approved, for $49.", "DRIFTED")]
)
def test_the_answer_of_a_chain_is_judged_however_its_prompts_vary(project, question, answer, verdict):
    before = chain("Sum up: Can I change my flight?", "A change within 24 hours.", APPROVED)
    after = chain("In short: Can I change my flight?", "A change within 48 hours.", answer)
    assert compared(project, before, after, question)["verdict"] == verdict


def follow_up(text, answer):
    opening = user("Can I change my flight?")
    return [exchange("Which one?", opening), exchange(answer, opening, assistant("Which one?"), user(text))]


def test_another_follow_up_is_another_question_and_the_report_says_so(project):
    case = compared(project, follow_up("To Oslo", APPROVED), follow_up("To Rome", DENIED))
    assert case["verdict"] == "DRIFTED"
    assert "facts are not compared" in case["changes"][-1]["detail"]


def test_what_the_agent_reports_of_its_user_outweighs_the_traffic(project):
    said = {"type": "message", "role": "user", "text": "Can I change my flight?"}
    before = [said, *follow_up("Observation: 2 flights", APPROVED)]
    after = [said, *follow_up("Observation: two flights", DENIED)]
    assert compared(project, before, after)["verdict"] == "REGRESSED"


def test_an_imported_conversation_is_the_same_question_when_captured(project):
    said = [{"type": "message", "role": "user", "text": text} for text in ("Hello", "To Oslo")]
    before = [*said, output(APPROVED)]
    assert compared(project, before, follow_up("To Oslo", DENIED))["verdict"] == "REGRESSED"


def test_the_prompts_of_a_chain_do_not_become_a_case_s_turns(project):
    project.configure(cases=[{"id": "a", "input": "Hello"}])
    project.script("a", call("get_flight"), *chain("Hello", "A greeting.", "Hi."))
    run_id = project.trodden("run", "--json", code=1).case("a")["run_id"]
    project.trodden("promote", run_id, "--case", "b")
    assert "turns" not in project.read("baselines/cases.jsonl")
