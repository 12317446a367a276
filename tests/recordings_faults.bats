#!/usr/bin/env bats
# Recordings under other readers, kills, damage, rotation and a full disk. unit/store_faults.c mixes
# such faults at random.

load support/helpers
load support/fake_proc
load support/batch

setup() {
  common_setup
  mkdir -m 755 "$TEST_DIR/files"
  FILE=$TEST_DIR/files/recording
  require_recordings
  command -v sqlite3 >/dev/null || skip "needs sqlite3"
  need_copy
}

record_copy() { on_copy --record="$FILE" "$@"; }
replay() { "$PMUTOP" --replay="${1:-$FILE}" --batch=json --columns=PID --top=1; }
reports() { replay "$@" 2>/dev/null | wc -l; }
holds_reports() { (($(reports) >= $1)); }
files() { (cd "$TEST_DIR/files" && echo *); }

start_recorder() {
  start "$PMUTOP" --proc-root="$PROC" --record="$FILE" -d 20ms "$@"
  RECORDER=$PID
  wait_until holds_reports 1
}

stop_recorder() {
  kill "$RECORDER"
  wait_exit "$RECORDER"
  assert_equal "$STATUS" 0
}

# Makes it a file as releases without the two side tables wrote it.
drop_side_tables() { sqlite3 "$FILE" 'DROP TABLE extent; DROP TABLE stretches'; }

cut_to_three_quarters() { truncate -s $(($(stat -c %s "$FILE") * 3 / 4)) "$FILE"; }

strace_recorder() {
  ASAN_OPTIONS=$ASAN_OPTIONS:detect_leaks=0 strace -o "$TEST_DIR/trace" -y "$@" \
    "$PMUTOP" --proc-root="$PROC" --record="$FILE" -d 10ms -n 3
}

@test "a paused reader with a lock costs no frame, and holds up no replay" {
  start_recorder
  mkfifo "$TEST_DIR/sql"
  exec {sql}<>"$TEST_DIR/sql"
  start sqlite3 -readonly -cmd '.timeout 10000' "$FILE" ".read $TEST_DIR/sql"
  echo "BEGIN; SELECT count(*) FROM frames;
.shell touch $TEST_DIR/locked" >&"$sql"
  wait_until test -e "$TEST_DIR/locked"
  wait_until holds_reports $(($(reports) + 60))
  stop_recorder
  before=$(reports)
  record_copy -n 3
  assert_equal "$(reports) $(files)" "$((before + 3)) recording"
  stop "$PID"
  assert_equal "$(sqlite3 "$FILE" 'PRAGMA integrity_check')" ok
}

@test "a file that was cut gives what it holds, and counts what it lost" {
  record_copy -n 200
  cut_to_three_quarters
  run --separate-stderr replay
  assert_equal "$status" 0
  assert_between "${#lines[@]}" 60 199
  # shellcheck disable=SC2154 # run sets it.
  assert_contains "$stderr" ": $((200 - ${#lines[@]})) of its frames could not be read"
  from=$(jq -r .timestamp <<<"${lines[-5]}")
  assert_equal "$("$PMUTOP" --replay="$FILE" --batch=json --from="$from" 2>/dev/null | wc -l)" 5
}

@test "a cut file that does not say how many frames it had gets no count" {
  record_copy -n 200
  drop_side_tables
  sqlite3 "$FILE" 'DROP TABLE summaries; VACUUM' # The last frames are now the last pages.
  cut_to_three_quarters
  run --separate-stderr replay
  assert_between "${#lines[@]}" 30 199
  assert_contains "$status $stderr" 'the number of frames lost is unknown'
  assert_lacks "$stderr" 9999
}

@test "a recorder sets a damaged file aside, unchanged, and goes on" {
  record_copy -n 100
  truncate -s -8192 "$FILE"
  truncate -s +8192 "$FILE"
  before=$(cksum <"$FILE")
  run record_copy -n 5
  aside=$(echo "$FILE".damaged-*)
  assert_contains "$status $output" "0 pmutop: $FILE is damaged: it is kept as $aside"
  assert_equal "$(reports) $(cksum <"$aside")" "5 $before"
}

@test "after a kill at any step of a commit, a reader that may not write has every report" {
  require_strace
  record_copy -n 10
  use_ordinary_user
  for step in pwrite64:when=2 fdatasync:when=1 pwrite64:when=3 fdatasync:when=2 ftruncate:when=2; do
    PMUTOP=$PROGRAM run strace_recorder -e inject="$step:signal=KILL"
    assert_equal "$step $status $(files)" "$step 137 recording"
    chmod 444 "$FILE"
    run --separate-stderr replay
    assert_equal "$step $status ${#lines[@]} $stderr" "$step 0 10 "
    chmod 644 "$FILE"
  done
}

@test "the journal that an earlier release left undoes its half commit, for any reader" {
  cp "$FIXTURES/recordings/version-1.pmutop" "$FILE"
  chmod 644 "$FILE"
  whole=$(reports)
  # With so small a cache, SQLite writes to the file before the transaction ends.
  run sqlite3 "$FILE" 'PRAGMA cache_size = 1; BEGIN; UPDATE frames SET data = zeroblob(90000)' \
    ".shell kill -KILL \$PPID"
  [[ -s $FILE-journal ]]
  run ! cmp -s "$FILE" "$FIXTURES/recordings/version-1.pmutop"
  use_ordinary_user
  assert_equal "$(reports)" "$whole"
  PMUTOP=$PROGRAM record_copy -n 2
  assert_equal "$(reports) $(files)" "$((whole + 2)) recording"
  assert_equal "$(sqlite3 "$FILE" 'PRAGMA integrity_check')" ok
}

@test "--keep frees a disk that has no room at all" {
  unshare -m true 2>/dev/null || skip "needs a mount namespace"
  fake_process 70 cmdline="$(head -c 30000 /dev/urandom | base64 -w 0)"
  for _ in {1..12}; do record_copy; done
  drop_side_tables
  # shellcheck disable=SC2016 # The inner shell expands them.
  run unshare -m sh -ec 'mount -t tmpfs -o size=1M none "$1"; cp "$2" "$1/file"
    ! cat /dev/zero >"$1/filler" 2>/dev/null
    "$3" --proc-root="$4" --record="$1/file" -d 10ms -n 3 --keep=200K; cp "$1/file" "$2"' \
    sh "$(mktemp -dp "$TEST_DIR")" "$FILE" "$PMUTOP" "$PROC"
  assert_equal "$status $output" '0 '
  assert_between "$(stat -c %s "$FILE")" 100000 204800
  holds_reports 5
  assert_equal "$(sqlite3 "$FILE" 'PRAGMA integrity_check')" ok
}

@test "a recorder whose file is renamed goes on in a new one, and loses nothing" {
  start_recorder --batch=json --output="$TEST_DIR/live"
  mv "$FILE" "$FILE.1"
  wait_until holds_reports 1
  stop_recorder
  assert_equal "$(($(reports "$FILE.1") + $(reports)))" "$(wc -l <"$TEST_DIR/live")"
  assert_equal "$(files)" 'recording recording.1'
}

@test "a recorder whose file is deleted or emptied begins it again" {
  start_recorder
  rm "$FILE"
  wait_until holds_reports 1
  : >"$FILE"
  wait_until holds_reports 1
  stop_recorder
  replay >/dev/null
}

@test "a recorder stays in its renamed file while another file has the name" {
  start_recorder
  echo notes >"$TEST_DIR/notes"
  ln "$FILE" "$FILE.1"
  mv "$TEST_DIR/notes" "$FILE"
  FILE=$FILE.1 wait_until holds_reports $(($(reports "$FILE.1") + 60))
  stop_recorder
  assert_equal "$(<"$FILE")" notes
}

@test "files that have the names of SQLite's side files are left alone" {
  for suffix in journal wal shm; do seq 2000 >"$FILE-$suffix"; done
  record_copy -n 2
  record_copy -n 2
  assert_equal "$(reports)" 4
  for suffix in journal wal shm; do seq 2000 | cmp - "$FILE-$suffix"; done
}

@test "it records where flock is a lock on all of a file's bytes, as on NFS" {
  command -v cc >/dev/null || skip "needs a compiler"
  cc -D_GNU_SOURCE -shared -fPIC -o "$TEST_DIR/nfs.so" -x c - <<'END'
#include <fcntl.h>
#include <sys/file.h>
int flock(int descriptor, int how) {
    struct flock all = {.l_type = how & LOCK_EX ? F_WRLCK : how & LOCK_SH ? F_RDLCK : F_UNLCK};
    return fcntl(descriptor, F_OFD_SETLK, &all);
}
END
  LD_PRELOAD=$TEST_DIR/nfs.so "$PMUTOP" --proc-root="$PROC" --record="$FILE" -d 10ms -n 3
  assert_equal "$(reports)" 3
}

@test "a new file's folder is synced, and no commit depends on a name" {
  require_strace
  strace_recorder -e trace=fsync,fdatasync,%file
  grep -q "^fsync([0-9]*<$TEST_DIR/files>) *= 0" "$TEST_DIR/trace"
  grep -q "^fdatasync([0-9]*<$FILE>) *= 0" "$TEST_DIR/trace"
  run ! grep -E '^(unlink|rename)' "$TEST_DIR/trace"
}
