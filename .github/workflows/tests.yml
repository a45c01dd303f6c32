name: Tests

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    name: ${{ matrix.system }}, Python ${{ matrix.python }}
    runs-on: ${{ matrix.system }}
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        system: [ubuntu-24.04, windows-2025, macos-15]
        python: ["3.11", "3.12"]
        exclude:
          - { system: windows-2025, python: "3.12" } # PsychoPy has no wheels for it
    env:
      UV_PYTHON: ${{ matrix.python }} # or .python-version would decide
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - name: Keep the public data between runs
        uses: actions/cache@v5
        with:
          path: |
            ~/.cache/mien/public
            ~/Library/Caches/mien/public
            ~/AppData/Local/mien/mien/Cache/public
          key: public-${{ runner.os }}-${{ hashFiles('facemodel/public/sources.tsv') }}
      - name: Install a virtual screen
        if: runner.os == 'Linux'
        run: source .ci/common.sh; install_packages x11-xkb-utils

      # The demo and the tests start as the README says, in the shell that comes with each system.
      - name: Run the demo in bash
        if: runner.os == 'Linux'
        run: pip install uv; python -m uv run mien demo
      - name: Run the demo in Windows PowerShell 5.1
        if: runner.os == 'Windows'
        shell: powershell
        run: pip install uv; python -m uv run mien demo
      - name: Run the demo in zsh
        if: runner.os == 'macOS'
        shell: zsh -e {0}
        run: pip install uv; python -m uv run mien demo
      - name: Fetch the public data
        run: python -m uv run python -c "from mien import facemodel; facemodel.public.fetch('', 'the public data')"
      - name: Add the extra for networks, with a CPU build of torch
        run: python -m uv pip install --python .venv --torch-backend cpu --requirements pyproject.toml --extra networks
      # Not .ci/run, which allows no skip: a few tests need sample files that mien does not download.
      - name: Run the tests
        run: pip install uv; python -m uv run --extra lab pytest

  lint:
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: |
          pip install uv
          uv run --extra lab ruff check .
          uv run --extra lab ruff format --check .
          uv run --extra lab mypy
          uv run --extra lab mypy --platform win32
          uv run --extra lab lint-imports
      - name: Check the JavaScript
        run: source .ci/common.sh; check_javascript
