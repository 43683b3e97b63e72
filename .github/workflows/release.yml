name: Release

on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+*"]

permissions:
  contents: read

jobs:
  checks:
    uses: ./.github/workflows/ci.yml

  release:
    needs: checks
    runs-on: ubuntu-latest
    timeout-minutes: 30
    permissions:
      contents: write # the GitHub release
      id-token: write # npm's trusted publishing, which adds the provenance
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
          cache: false
      - uses: actions/setup-node@v6
        with:
          node-version: 24 # its npm is 11.5.1 or later, as trusted publishing needs
      - uses: goreleaser/goreleaser-action@v7
        with:
          version: v2.11.2
          args: release --clean
        env:
          GITHUB_TOKEN: ${{ github.token }}
      - name: Publish to npm
        run: |
          tag=latest
          [[ $GITHUB_REF_NAME != *-* ]] || tag=next
          node npm/assemble.mjs dist > dist/npm-packages.txt
          while read -r package; do
            npm publish "$package" --tag "$tag"
          done < dist/npm-packages.txt
