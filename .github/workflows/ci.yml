name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    # .ci/run installs Debian's Chromium, which Ubuntu has only as a snap.
    container: node:20-bookworm
    timeout-minutes: 30
    steps:
      - name: Install Python
        run: apt-get update && apt-get install -y --no-install-recommends python3-venv
      - uses: actions/checkout@v4
      - name: Trust the checkout, which the runner's user owns
        run: git config --global --add safe.directory '*'
      - run: .ci/run
