#!/bin/bash
# usage: test.sh BUILD [NAME...]
# Builds the program and its tests in that build directory, and runs them.
set -euo pipefail
. scripts/lib.sh

need_packages "${BUILD_PACKAGES[@]}" "${OPTIONAL_PACKAGES[@]}" "${TEST_PACKAGES[@]}"
build "$1" pmutop support units
exec scripts/run-tests.sh "$BUILD_ROOT/$1" "${@:2}"
