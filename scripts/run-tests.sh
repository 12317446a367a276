#!/bin/bash
# usage: run-tests.sh BUILD_DIRECTORY [NAME...]
# Runs tests that are already built. NAME is a bats file or a unit test, with or without its
# directory and suffix; `unit` stands for every unit test.
set -uo pipefail
shopt -s nullglob

build=$1
shift
cd "$(dirname "$0")/.." || exit
export PMUTOP=$build/pmutop SUPPORT=$build/tests/support
export CMOCKA_MESSAGE_OUTPUT=TAP
: "${SECONDS_PER_FILE:=900}"

files=()
(($#)) || files=(tests/unit/*.c tests/*.bats)
for name; do
  [[ $name == *.bats && -f $name ]] && files+=("$name") && continue
  before=${#files[@]}
  for file in tests/unit/*.c tests/*.bats; do
    case $name in
    "$file" | "$(basename "${file%.*}")" | "$(basename "${file%/*}")") files+=("$file") ;;
    esac
  done
  if ((${#files[@]} == before)); then
    echo "there is no test named '$name'" >&2
    exit 2
  fi
done

# Prints TAP. A program that crashes, leaks or hangs has failed, whatever it printed.
run_file() {
  local command=("$build/${1%.c}") output
  [[ $1 == *.bats ]] && command=(bats --tap --timing --print-output-on-failure "$1")
  echo "# $1"
  output=$(mktemp)
  timeout --foreground "$SECONDS_PER_FILE" "${command[@]}" </dev/null 2>&1 | tee "$output"
  local status=${PIPESTATUS[0]}
  if ((status != 0)) && ! grep '^not ok' "$output" | grep -qiv '# skip'; then
    echo "not ok - $1 ended with status $status"
  fi
  rm -f "$output"
}

tally() {
  local line passed=0 skipped=0 failures=()
  while IFS= read -r line; do
    # cmocka writes a skipped test as one that is not ok.
    [[ $line == 'not ok '*'# SKIP'* ]] && line=${line#not }
    printf '%s\n' "$line"
    case $line in
    'ok '*'# skip'* | 'ok '*'# SKIP'*) ((++skipped)) ;;
    'ok '*) ((++passed)) ;;
    'not ok '*) failures+=("$line") ;;
    esac
  done
  echo
  for line in "${failures[@]}"; do echo "FAILED: ${line#not ok }"; done
  echo "$passed passed, ${#failures[@]} failed, $skipped skipped"
  ((${#failures[@]} == 0 && passed + skipped > 0))
}

for file in "${files[@]}"; do run_file "$file"; done | tally
