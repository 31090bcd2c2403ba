# Assertions for tests that are shell scripts.
set -euo pipefail

fail() {
  printf 'FAILED: %s\n' "$@"
  exit 1
}

# run STATUS COMMAND...: the command must exit with STATUS. What it printed is then in $output.
run() {
  local expected=$1 status=0
  shift
  output=$("$@" 2>&1) || status=$?
  ((status == expected)) || fail "$* exited with $status, not $expected" "$output"
}

# expect TEXT...: each must be in $output.
expect() {
  local text
  for text in "$@"; do
    [[ $output == *"$text"* ]] || fail "expected: $text" "in: $output"
  done
}

# reject TEXT: it must not be in $output.
reject() {
  [[ $output != *"$1"* ]] || fail "did not expect: $1" "in: $output"
}

skip() {
  echo "SKIPPED: $1"
  exit 77
}
