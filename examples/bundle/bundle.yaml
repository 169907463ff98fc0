name: ticket-triage
description: Sorts a support ticket into a queue, and says how sure it is.

prompt_path: prompt.md
dataset_path: dataset.jsonl

output_contract:
  schema_path: schema.json
  invariants:
    - len(output['result']) <= 80
    - output['confidence'] >= 0.5
    - input['customer']['email'] not in raw_output

thresholds:
  - metric: schema_valid_rate
    value: 1
  - metric: pass_rate
    value: 0.75

# The mock answers offline. Try a real model with --provider openai or --provider anthropic.
provider:
  name: mock
  max_tokens: 200
