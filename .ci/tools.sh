# shellcheck shell=bash
# Installs the pinned tools of .ci/run, each into its own folder of the user's cache.

pinned_version() {
  case $1 in
    actionlint) echo 1.7.12 ;;
    apidiff) echo 0.0.0-20261121134650-e1094eeca1b5 ;;
    golangci-lint) echo 2.12.2 ;;
    goreleaser) echo 2.11.2 ;;
    jq) echo 1.8.2 ;;
    shellcheck) echo 0.11.0 ;;
  esac
}

# need TOOL... puts each tool on PATH.
need() {
  local tool version dir
  for tool in "$@"; do
    version=$(pinned_version "$tool")
    dir=${XDG_CACHE_HOME:-$HOME/.cache}/piverify-ci/$tool-$version
    if [[ ! -x $dir/bin/$tool ]]; then
      rm -rf "$dir"
      from_conda_forge "$tool" "$version" "$dir" || without_conda "$tool" "$version" "$dir"
    fi
    PATH=$dir/bin:$PATH
  done
}

# A ready build saves minutes of compiling.
from_conda_forge() {
  [[ $1 != apidiff ]] && command -v micromamba >/dev/null &&
    micromamba create --yes --quiet --prefix "$3" --override-channels --channel conda-forge "$1=$2"
}

without_conda() {
  case $1 in
    actionlint) GOBIN=$3/bin go install "github.com/rhysd/actionlint/cmd/actionlint@v$2" ;;
    apidiff) GOBIN=$3/bin go install "golang.org/x/exp/cmd/apidiff@v$2" ;;
    golangci-lint) GOBIN=$3/bin go install "github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$2" ;;
    *) command -v "$1" >/dev/null || from_system "$1" ;;
  esac
}

from_system() {
  if ((EUID != 0)) || ! command -v apt-get >/dev/null; then
    echo "$1 is not on PATH. Install it with your system's package manager." >&2
    return 1
  fi
  apt-get update -qq
  apt-get install -qq --yes "$1"
}

need_chromium() {
  command -v chromium chromium-browser google-chrome >/dev/null || from_system chromium
}

need_js_tools() {
  npm ci --prefix .ci/js --ignore-scripts --no-audit --no-fund
}
