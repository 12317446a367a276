#!/usr/bin/env bats
# A run destroys no file: none may serve two purposes, and none is touched before the run starts.

load support/helpers
load support/fake_proc
load support/batch

setup() {
  common_setup
  need_copy
  mkdir "$TEST_DIR/files"
  cd "$TEST_DIR/files" || return
}

make_recording() {
  on_copy --record=rec 2>"$TEST_DIR/errors" || skip "$(<"$TEST_DIR/errors")"
}

contents() { find . -type f -exec cksum {} + | sort; }

# harmless STATUS MESSAGE COMMAND...: it fails so, and leaves the directory as it was.
harmless() {
  local before
  before=$(contents)
  run "-$1" "${@:3}"
  assert_contains "$output" "$2" && assert_equal "$(contents)" "$before"
}

appending() { "${@:2}" >>"$1"; }

@test "--output onto a recording is refused, by any name" {
  make_recording
  ln rec hard
  ln -s rec soft
  for name in rec ./hard soft; do
    for format in csv prometheus; do
      harmless 2 'are the same file' "$PMUTOP" --replay=rec --batch="$format" --output="$name"
      harmless 2 'are the same file' on_copy --record=rec --batch="$format" --output="$name"
      harmless 2 'a recording' on_copy --batch="$format" --output="$name"
    done
  done
  harmless 2 'journal' on_copy --record=soft --batch --output=rec-journal
}

@test "two names for a file that does not exist yet are refused" {
  ln -s new link
  harmless 2 'are the same file' on_copy --record=new --batch --output=../files/link
}

@test "a standard output that is the recording is refused" {
  make_recording
  harmless 2 'standard output and the recording' appending rec "$PMUTOP" --replay=rec --batch
  harmless 2 'standard output and the recording' appending rec "$PMUTOP" --record=rec -- echo text
}

@test "the settings and the htoprc are never written over" {
  printf '[pmutop]\n' >settings
  : >empty
  harmless 2 'and the settings' on_copy --config=settings --batch --output=settings
  PMUTOPRC=settings harmless 2 'and the settings' on_copy --batch --output=./settings
  harmless 2 'and the settings' appending settings on_copy --config=settings
  harmless 2 'and the settings' on_copy --config=empty --record=empty
  cp "$FIXTURES/htoprc/3.5-changed" htoprc
  harmless 2 'and the htoprc' "$PMUTOP" --import-htoprc=htoprc --output=htoprc
  harmless 2 'and the htoprc' "$PMUTOP" --import-htoprc=empty --config=empty
  run -0 on_copy --config=/dev/null --batch --output=/dev/null
}

@test "a run that does not start neither empties its output nor creates one" {
  echo precious >old
  for name in old new; do
    harmless 1 'no process 99' on_copy -p 99 --batch --output="$name"
    harmless 1 'pmutop: ' "$PMUTOP" --hotspots=2147483647 --output="$name"
    harmless 2 'pmutop: ' "$PMUTOP" --explain-event=cylces --output="$name"
    harmless 126 'pmutop: ' "$PMUTOP" --batch --output="$name" -- /dev/null
  done
}

@test "a run that does not start creates no recording" {
  make_recording
  harmless 1 'no process 99' on_copy -p 99 --record=new
  harmless 126 'pmutop: ' "$PMUTOP" --record=new -- /dev/null
}

@test "the old output goes when the run starts, before the first report" {
  echo stale >old
  start "$PMUTOP" --proc-root="$PROC" --batch --delay=1h --output=old
  wait_until test ! -s old
}
