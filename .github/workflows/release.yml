# Pushing the tag v<version> publishes that version. docs/install.md says what PyPI must be told once.
name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  tag:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: scripts/check-tag "$GITHUB_REF_NAME"

  tests:
    needs: tag
    uses: ./.github/workflows/tests.yml

  wheels:
    needs: tag
    strategy:
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: scripts/wheel dist
      - name: Use the wheel outside the checkout
        working-directory: ${{ runner.temp }}
        run: |
          python3 -m venv venv
          venv/bin/pip install --no-index "$GITHUB_WORKSPACE"/dist/*.whl
          trace=$GITHUB_WORKSPACE/examples/train-before.json.gz
          venv/bin/profileinsight "$trace"
          venv/bin/python -c 'import profileinsight, sys; print(profileinsight.analyze(sys.argv[1]))' "$trace"
      - uses: actions/upload-artifact@v4
        with:
          name: wheel-${{ matrix.runner }}
          path: dist/*.whl
          if-no-files-found: error

  source:
    needs: tag
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: pipx run build --sdist
      - uses: actions/upload-artifact@v4
        with:
          name: source
          path: dist/*.tar.gz
          if-no-files-found: error

  publish:
    needs: [tests, wheels, source]
    runs-on: ubuntu-24.04
    environment: pypi
    permissions:
      id-token: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          path: dist
          merge-multiple: true
      - uses: pypa/gh-action-pypi-publish@release/v1
