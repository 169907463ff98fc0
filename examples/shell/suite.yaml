suite: triage
agent:
  command: [sh, agent.sh]
  folder: .
  stdin: input
cases:
  - id: double-charge
    input: I was charged twice
  - id: crash
    input: The app crashes on start
