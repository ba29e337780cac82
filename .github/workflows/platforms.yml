name: Platforms

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        os: [windows-latest, macos-latest, ubuntu-24.04-arm]
        python: ["3.12"]
        numba: [numba]
        include:
          - { os: ubuntu-latest, python: "3.14", numba: numba }
          - { os: ubuntu-latest, python: "3.14t", numba: numba }
          - { os: ubuntu-latest, python: "3.11", numba: "numba==0.62.*" }
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - run: python -m pip install -e ".[test]" "${{ matrix.numba }}"
      - run: python -m pytest -n auto
