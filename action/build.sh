#!/usr/bin/env bash
# Builds the binary from the Action's own source, unless the cache had it.
set -euo pipefail

[[ ! -x $BINARY ]] || exit 0

# What the job sets for its own Go code must not apply to ours.
unset GOOS GOARCH GOFLAGS
cd "$GITHUB_ACTION_PATH"
CGO_ENABLED=0 GOTOOLCHAIN=auto GOWORK=off go build -trimpath -buildvcs=false \
  -ldflags "-s -w -X github.com/piverify/piverify/internal/cli.version=$VERSION" \
  -o "$BINARY" ./cmd/piverify
