name: Tests

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

jobs:
  tests:
    strategy:
      fail-fast: false
      matrix:
        command: [.ci/run, scripts/test-install --all]
    name: ${{ matrix.command }}
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    # The formatters' output differs between versions, so the checks run on one system. The
    # options let the tests sample and trace their own processes, and run the sanitizers.
    container:
      image: debian:12
      options: --init --shm-size 1g --cap-add SYS_PTRACE --security-opt seccomp=unconfined
    steps:
      - name: Install what the other steps need
        run: |
          apt-get update
          apt-get install --yes --no-install-recommends bzip2 ca-certificates curl git procps
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - name: Test
        run: |
          git config --global --add safe.directory "$PWD"
          ${{ matrix.command }}
