name: Examples

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  verify:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
        example: [greeter, monorepo]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-node@v6
        with:
          node-version: 24
      - id: piverify
        uses: ./
        with:
          paths: examples/${{ matrix.example }}
      - name: Check the outputs
        shell: bash
        env:
          VERDICT: ${{ steps.piverify.outputs.verdict }}
          REPORT: ${{ steps.piverify.outputs.report }}
          TARBALLS: ${{ steps.piverify.outputs.tarballs }}
        run: |
          test "$VERDICT" = passed
          test -s "$REPORT"
          ls "$TARBALLS"/*.tgz
