name: CI

on:
  push:
    branches: [main]
  pull_request:
  schedule: # There is no lock file, so a dependency's release can break an install.
    - cron: "17 5 * * 1"

permissions:
  contents: read

jobs:
  checks:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    strategy:
      fail-fast: false
      matrix:
        python: ["3.11", "3.13", "3.15"]
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - run: .ci/run
        env:
          UV_PYTHON: ${{ matrix.python }}
