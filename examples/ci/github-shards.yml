# Three machines, one verdict. For OWNER, put the account that holds your copy of trodden.
name: agent

on: pull_request

permissions:
  contents: read

jobs:
  shard:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3]
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      # Install your agent's dependencies here.
      - uses: OWNER/trodden@main
        continue-on-error: true # The merge decides, and fails where a report is lost.
        with:
          args: --replay --shard ${{ matrix.shard }}/3
          comment: "false"
      - uses: actions/upload-artifact@v4
        with:
          name: shard-${{ matrix.shard }}
          path: .trodden/reports/report.json
          include-hidden-files: true

  merge:
    needs: shard
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    permissions:
      contents: read
      pull-requests: write
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v4
        with:
          pattern: shard-*
          path: shards
      - uses: OWNER/trodden@main
        with:
          command: merge
          args: shards --report html
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: trodden-report
          path: .trodden/reports
          include-hidden-files: true
