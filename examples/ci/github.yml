# Save as .github/workflows/agent.yml. For OWNER, put the account that holds your copy of trodden.
name: agent

on:
  pull_request:
  push:
    branches: [main] # Fills the cache of the binary for every pull request.
  schedule:
    - cron: "0 3 * * *"

permissions:
  contents: read

jobs:
  replay:
    if: github.event_name != 'schedule'
    runs-on: ubuntu-latest
    permissions:
      contents: read
      pull-requests: write
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      # Install your agent's dependencies here.
      - uses: OWNER/trodden@main
        with:
          args: --replay --report html
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: trodden-report
          path: .trodden/reports
          include-hidden-files: true

  # Only code that was already merged gets the key.
  live:
    if: github.event_name == 'schedule'
    runs-on: ubuntu-latest
    environment: live-models
    steps:
      - uses: actions/checkout@v4
      # Install your agent's dependencies here.
      - uses: OWNER/trodden@main
        with:
          args: --confirm 2 --max-cost 5
          comment: "false"
        env:
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
