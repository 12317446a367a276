#!/usr/bin/env bats
# The bash completion, mostly through Tab in a real shell.

load support/helpers

start_shell() {
  ln -s "$PROGRAM" "$TEST_DIR/bin/pmutop"
  printf '%s\n' "PATH=$TEST_DIR/bin:\$PATH PS1='> '" "cd $HOME" \
    "source '$SOURCE_DIR/contrib/pmutop.bash'" >"$TEST_DIR/bashrc"
  tui_run 120x24 INPUTRC=/dev/null bash --noprofile --rcfile "$TEST_DIR/bashrc" -i
  tui_wait '^>'
}

# The final | shows whether a space was added.
assert_completes() {
  tui_keys C-u
  tui_type "pmutop $1"$'\t|'
  tui_wait "^> pmutop $2\\|\$"
}

@test "every option in --help is offered, and nothing else" {
  # shellcheck source=contrib/pmutop.bash
  source "$SOURCE_DIR/contrib/pmutop.bash"
  # shellcheck disable=SC2317 # Bash allows the real one only during a completion.
  compopt() { :; }
  # shellcheck disable=SC2030 # They are meant for this test alone.
  COMP_WORDS=(pmutop --) COMP_CWORD=1
  _pmutop "$PMUTOP"
  assert_equal "$(printf '%s\n' "${COMPREPLY[@]%=}" | sort)" \
    "$("$PMUTOP" --help | grep -oE -- '--[a-z][a-z-]+' | sort -u)"
  assert_contains " ${COMPREPLY[*]} " ' --sort-key= '
}

@test "the program accepts each fixed value that is offered" {
  # shellcheck source=contrib/pmutop.bash
  source "$SOURCE_DIR/contrib/pmutop.bash"
  local option value values
  for option in --batch --counts --scope --group-by --screen; do
    mapfile -t values < <(_pmutop_values "$PMUTOP" $option)
    assert_between "${#values[@]}" 2 10
    for value in "${values[@]}"; do
      run -0 "$PMUTOP" -n 1 -d 10ms --no-counters "$option=$value"
    done
  done
}

@test "Tab completes options, and their values after = or a space" {
  start_shell
  assert_completes --doc '--doctor '
  assert_completes --gro --group-by=
  assert_completes --group-by=cg '--group-by=cgroup '
  assert_completes '--batch j' '--batch json '
  assert_completes --scope= --scope=user
  assert_completes '-u roo' '-u root '
}

@test "Tab completes the last of a list of columns or events" {
  start_shell
  assert_completes --columns=PID,l1d_read_mp '--columns=PID,L1D_READ_MPKI '
  assert_completes '-e cycles,minor-f' '-e cycles,minor-faults '
}

@test "Tab completes files, directories and the command after --" {
  mkdir "$HOME/copy"
  touch "$HOME/config.ini"
  start_shell
  assert_completes --config=con '--config=config.ini '
  assert_completes --proc-root=co --proc-root=copy/
  assert_completes '-t -- pmuto' '-t -- pmutop '
  assert_completes '-- cat con' '-- cat config.ini '
}
