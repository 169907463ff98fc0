suite: coding
agent:
  command: [python3, agent.py, "{{ input }}"]
  folder: .
  workspace:
    path: repo
    ignore: ["*.log"]
cases:
  - id: fix-discount
    input: Make check.py pass
    assert:
      command: [python3, check.py]
