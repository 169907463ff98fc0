suite: support
agent:
  command: [python3, agent.py]
  folder: .
cases:
  - id: refund
    input: Refund order 12345
    tags: [smoke]
  - id: tracking
    input: Where is order 67890?
  - id: policy
    input: How long do I have to return something?
