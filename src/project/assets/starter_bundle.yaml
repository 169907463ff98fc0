prompt_path: prompt.md
dataset_path: dataset.jsonl

output_contract:
  schema_path: schema.json
  invariants:
    - len(output['result']) < 400

thresholds:
  - metric: pass_rate
    operator: ">="
    value: 1

provider:
  name: mock  # Answers offline. For a real model: openai or anthropic, and its `model`.
  temperature: 0
