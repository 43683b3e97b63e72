# shellcheck shell=bash
# Shared by the Action's scripts, which keep to the Bash 3.2 of macOS.

# output NAME VALUE sets one of the step's outputs. No value has a line break.
output() {
  printf '%s=%s\n' "$1" "$2" >>"$GITHUB_OUTPUT"
}

if command -v sha256sum >/dev/null; then
  sha256=(sha256sum)
else
  sha256=(shasum -a 256)
fi

# digest prints a short hash of its input.
digest() {
  "${sha256[@]}" | cut -c1-20
}

# checksums DIR TEST... prints a checksum for each file under DIR that find's tests select.
checksums() (
  cd "$1" || exit
  shift
  find . "$@" -type f -exec "${sha256[@]}" {} + | LC_ALL=C sort
)
