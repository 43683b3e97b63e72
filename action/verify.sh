#!/usr/bin/env bash
# Runs piverify with the Action's inputs, reports to the runner, and only then exits with its code.
set -euo pipefail
# shellcheck source=action/common.sh
source "$GITHUB_ACTION_PATH/action/common.sh"

mkdir -p "$RUNNER_TEMP/piverify"
results=$(mktemp -d "$RUNNER_TEMP/piverify/results.XXXXXX")
tarballs=$results/tarballs
args=()

# add_lines PREFIX TEXT adds an argument for each line that is not blank.
add_lines() {
  local line
  while read -r line; do
    [[ -z $line ]] || args+=("$1$line")
  done <<<"${2//$'\r'/}"
}

# add_words TEXT splits at blanks outside quotes. Unlike a shell, xargs expands nothing.
add_words() {
  local word previous=
  [[ $1 == *[![:space:]]* ]] || return 0
  if ! xargs printf '%s\0' <<<"${1//$'\r'/}" >"$results/words" 2>/dev/null; then
    printf 'The input args has a quote that is not closed.\n  fix: close it on the same line.\n'
    return 2
  fi
  while IFS= read -r -d '' word; do
    args+=("$word")
    [[ $previous != --out ]] || tarballs=$word
    [[ $word != --out=* ]] || tarballs=${word#--out=}
    previous=$word
  done <"$results/words"
}

is_on() {
  [[ $1 == true || $1 == True || $1 == TRUE ]]
}

# check_switch NAME VALUE refuses what is neither true nor false.
check_switch() {
  is_on "$2" || [[ $2 == false || $2 == False || $2 == FALSE || -z $2 ]] && return 0
  printf 'The input %s is "%s".\n  fix: make it true or false.\n' "$1" "$2"
  return 2
}

read_inputs() {
  args=(
    "--report=json=$results/report.json" "--report=junit=$results/junit.xml"
    "--report=markdown=$results/summary.md" "--report=github=$results/annotations"
    "--report=sarif=$results/piverify.sarif"
  )
  check_switch tarballs "$INPUT_TARBALLS" || return
  ! is_on "${INPUT_TARBALLS:-true}" || args+=("--out=$tarballs")
  check_switch strict "$INPUT_STRICT" || return
  check_switch comment "$INPUT_COMMENT" || return
  ! is_on "$INPUT_STRICT" || args+=(--strict)
  if [[ -e $INPUT_KNOWN ]]; then
    args+=("--known=$INPUT_KNOWN")
  elif [[ -n $INPUT_KNOWN ]]; then
    printf 'There is no report at %s, so no finding is known.\n' "$INPUT_KNOWN"
  fi
  [[ -z $INPUT_HTML ]] || args+=("--report=html=$results/piverify.html")
  add_lines --pi= "$INPUT_PI"
  add_lines --config= "$INPUT_CONFIG"
  add_lines --since= "$INPUT_SINCE"
  add_lines --shard= "$INPUT_SHARD"
  add_lines --baseline= "$INPUT_BASELINE"
  add_words "$INPUT_ARGS" || return
  args+=(--)
  add_lines "" "$INPUT_PATHS"
}

# A package's pack scripts inherit this environment. They get neither the job's
# tokens nor the files through which a step changes the steps after it.
piverify() (
  unset GITHUB_OUTPUT GITHUB_ENV GITHUB_PATH GITHUB_STATE GITHUB_STEP_SUMMARY GITHUB_TOKEN GH_TOKEN "${!ACTIONS_@}"
  exec "$BINARY" "$@"
)

# Without a report, the end of the log is all that says why.
report_log() {
  local text
  text=$(tail -n 20 "$results/log" | tr -d '\000-\010\013-\037' | cut -b1-2000)
  text=${text:-piverify ended with code $status and no message.}
  printf '## piverify did not run\n\n    %s\n' "${text//$'\n'/$'\n'    }" >"$results/summary.md"
  text=${text//'%'/%25}
  printf '::error title=piverify::%s\n' "${text//$'\n'/%0A}"
}

# The runner obeys no command between these two lines, and no package can guess the second.
token=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
echo "::stop-commands::$token"
status=0
if read_inputs >"$results/log"; then
  cat "$results/log"
  piverify "${args[@]}" 2>&1 </dev/null | tee "$results/log" || status=${PIPESTATUS[0]}
else
  status=$?
  cat "$results/log"
fi
printf '\n::%s::\n' "$token"

case $status in
  0) output verdict passed ;;
  1) output verdict failed ;;
  2) output verdict invalid ;;
  *) output verdict error ;;
esac
if [[ -s $results/report.json ]]; then
  output report "$results/report.json"
  output junit "$results/junit.xml"
  output sarif "$results/piverify.sarif"
  [[ ! -s $results/piverify.html ]] || output html "$results/piverify.html"
  grep '^::' "$results/annotations" || true # most runs have none
elif ((status != 0)); then
  report_log
fi
if [[ -s $results/summary.md ]]; then
  cat "$results/summary.md" >>"$GITHUB_STEP_SUMMARY"
  ! is_on "$INPUT_COMMENT" || output comment "$results/summary.md"
fi
if ((status == 0)) && [[ -n $(find "$tarballs" -name '*.tgz' 2>/dev/null) ]]; then
  # npm reads a relative release/x.tgz as a Git repository, and a later step may run in another folder.
  [[ $tarballs == /* || $tarballs == [A-Za-z]:* ]] || tarballs=$(pwd -W 2>/dev/null || pwd)/$tarballs # -W is Git Bash's Windows form
  output tarballs "$tarballs"
fi
if [[ -d $PIVERIFY_CACHE ]]; then
  # Each installed Pi and Node has one such record, so the key changes when the set does.
  output toolchain-key "$TOOLCHAIN_PREFIX$(checksums "$PIVERIFY_CACHE" -maxdepth 4 -name entry.json | digest)"
fi
exit "$status"
