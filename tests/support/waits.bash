# For the tests of waits. Load it after helpers.
#
#   start_waiter SCENARIO [ARGUMENT]   see waiter.c; sets PID
#   await_role NAME                    sets ROLE to the ID of PID's child of that name

# shellcheck disable=SC2034 # The tests read ROLE.

start_waiter() { start "$SUPPORT/waiter" "$@"; }

find_role() { ROLE=$(pgrep -x -P "$PID" "$1"); }
await_role() { wait_until find_role "$1"; }
