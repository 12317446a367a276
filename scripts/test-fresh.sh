#!/bin/bash
# Runs the README's two commands on a clone of HEAD in a minimal system, where a package that ./dev
# forgot to install is really missing. Arguments go to `./dev test`.
set -euo pipefail
. scripts/lib.sh
. scripts/minimal-root.sh

need_packages git
make_root
git clone --quiet "file://$SOURCE_ROOT" "${ROOT%/root}/clone"
as_root cp -R "${ROOT%/root}/clone" "$ROOT/pmutop"

say "./dev run"
report=$(in_root 'cd /pmutop && ./dev run')
grep -Eq '^ *1 +root .*bash' <<<"$report" || die "it did not list the shell that ran it: $report"
say "./dev test"
in_root "cd /pmutop && ./dev test ${*@Q}"
say "both commands work in a minimal system"
