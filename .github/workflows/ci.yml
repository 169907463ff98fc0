name: ci

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: .ci/run

  # The README's two commands, on a system with nothing installed.
  first-commands:
    strategy:
      fail-fast: false
      matrix:
        image: ["debian:12", "debian:13", "ubuntu:24.04"]
    runs-on: ubuntu-24.04
    container:
      image: ${{ matrix.image }}
      # The tests check that killed agents are gone, so something must reap them.
      options: --init
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: examples/demo
      - run: tests/run

  action:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - name: Test the example agents through the action
        uses: ./
        with:
          comment: "false"
