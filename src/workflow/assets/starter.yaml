# Every key is described by `trodden schema`. Paths are relative to this file.
agent:
  command: [python3, example_agent.py]  # Put your own agent here.
  timeout_seconds: 60

# To see an agent's tool calls with no change to its code, name its provider:
# capture: [openai]

suite: support
cases:
  - id: refund
    input: Please refund order 12345
    tags: [smoke]
    assert:
      trace:
        always_before: [{first: get_order, then: issue_refund}]
  - id: status
    input: Where is order 67890?
    assert:
      trace:
        must_not_call: [issue_refund]
