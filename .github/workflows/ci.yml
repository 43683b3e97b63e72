name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

jobs:
  checks:
    strategy:
      fail-fast: false
      matrix:
        checks: ["", thorough]
    runs-on: ubuntu-latest
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
          fetch-depth: 0 # the API is compared with the last release
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - uses: actions/setup-node@v6
        with:
          node-version: 20 # too old for current Pi, so that the tests also fetch a Node
      - run: npm install --global npm@11.19.1 # Node 20 comes with npm 10, which has no trusted publishing
      - uses: goreleaser/goreleaser-action@v7
        with:
          version: v2.11.2
          install-only: true
      - uses: actions/cache@v5
        with:
          path: ~/.cache/piverify-ci
          key: tools-${{ hashFiles('.ci/tools.sh', 'go.mod') }}
      - run: .ci/run ${{ matrix.checks }}

  system:
    strategy:
      fail-fast: false
      matrix:
        os: [macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - uses: actions/setup-node@v6
        with:
          node-version: 24
      - run: .ci/run system
        shell: bash
