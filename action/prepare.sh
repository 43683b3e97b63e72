#!/usr/bin/env bash
# Chooses the folders and the cache keys.
set -euo pipefail
# shellcheck source=action/common.sh
source "$GITHUB_ACTION_PATH/action/common.sh"

version=$(printf %s "${ACTION_REF:-local}" | tr -c 'A-Za-z0-9._-' -)
platform=$RUNNER_OS-$RUNNER_ARCH

# A ref can move, and hashFiles cannot see an action's own files, so the key comes from the source.
source_hash=$({
  echo "$version"
  checksums "$GITHUB_ACTION_PATH" \( -name '.?*' -o -name node_modules -o -name testdata -o -path ./examples \) -prune -o
} | digest)

binary=$RUNNER_TEMP/piverify/$source_hash/piverify
[[ $RUNNER_OS != Windows ]] || binary+=.exe

output version "$version"
output binary "$binary"
output binary-key "piverify-binary-$platform-$source_hash"
cache=${PIVERIFY_CACHE:-$RUNNER_TEMP/piverify/cache}
output toolchain "$cache"
output passes "$cache/toolchain-v1/passes"
# Jobs with other inputs need other Pi versions, so each keeps its own cache. `since` changes with every push.
scope=$platform-$(sed '/^ *"since":/d' <<<"$CACHE_SCOPE" | digest)
output toolchain-prefix "piverify-toolchain-$scope-"
output passes-prefix "piverify-passes-$scope-"

# From 1.21, any Go fetches the release that go.mod asks for.
if [[ ! -x $binary && -z $(GOTOOLCHAIN=local go env GOTOOLCHAIN 2>/dev/null) ]]; then
  output go-version "$(awk '$1 == "go" { split($2, part, "."); print part[1] "." part[2] }' "$GITHUB_ACTION_PATH/go.mod")"
fi
