# Bash completion for pmutop. Options, columns and events come from the program itself.
# shellcheck shell=bash

# Offers the lines of its input that start with $2, in any letter case, each after $1.
_pmutop_offer() {
  local word
  while IFS= read -r word; do
    if [[ ${word,,} == "${2,,}"* ]]; then COMPREPLY+=("$1$word"); fi
  done
}

_pmutop_values() {
  local program=$1 option=$2
  case $option in
  --batch)
    if [[ ${COMP_LINE-} == *--@(runs|baseline)[\ =]* ]]; then
      printf '%s\n' text csv json svg
    elif [[ ${COMP_LINE-} == *--hotspots* ]]; then
      printf '%s\n' text json folded svg
    elif [[ ${COMP_LINE-} == *--summary* ]]; then
      printf '%s\n' text json
    else
      printf '%s\n' text csv json prometheus
    fi
    ;;
  --counts) printf '%s\n' rate delta total ;;
  --scope) printf '%s\n' user user+kernel ;;
  --group-by)
    printf '%s\n' comm user cgroup
    if [[ " ${COMP_WORDS[*]} " == *' '@(-a|--system-wide)' '* ]]; then echo cpu; fi
    ;;
  --screen) printf '%s\n' Main Bottleneck Waits Counters L1D Kernel I/O ;;
  -u | --user) compgen -u ;;
  -p | --pid) compgen -G '/proc/[0-9]*' | sed 's|.*/||' ;;
  --hotspots) echo all && _pmutop_values "$program" --pid ;;
  --call-graph) printf '%s\n' auto fp dwarf none ;;
  -s | --sort-key | --columns) "$program" --list-columns | sed -n 's/^  \([A-Za-z][^ ]*\).*/\1/p' ;;
  -e | --event | --explain-event) "$program" --list-events | sed -n '2,$s/^\([^ ]\+\)  .*/\1/p' ;;
  esac
}

_pmutop_command() {
  if declare -F _command_offset >/dev/null; then
    _command_offset "$1"
  elif ((COMP_CWORD == $1)); then
    mapfile -t COMPREPLY < <(compgen -c -- "${COMP_WORDS[COMP_CWORD]}")
  else
    compopt -o default
  fi
}

_pmutop() {
  local program=${1/#\~\//$HOME/} typed=${COMP_WORDS[COMP_CWORD]} option=${COMP_WORDS[COMP_CWORD - 1]}
  local i earlier=''
  COMPREPLY=()
  for ((i = 1; i < COMP_CWORD; i++)); do
    if [[ ${COMP_WORDS[i]} == -- ]]; then
      _pmutop_command $((i + 1))
      return
    fi
  done
  # Bash makes three words of --option=value.
  if [[ $typed == = ]]; then
    typed=''
  elif [[ $option == = ]]; then
    option=${COMP_WORDS[COMP_CWORD - 2]}
  elif [[ $typed == -* ]] || ((COMP_CWORD == 1)); then
    _pmutop_offer '' "$typed" < <("$program" --help 2>/dev/null |
      sed -n 's/^  \(-.,\|   \) \(--[a-z-]*=\?\).*/\2/p')
    if [[ ${COMPREPLY[*]} == *= ]]; then compopt -o nospace; fi
    return
  fi
  case $option in
  --config | --output | --record | --replay | --baseline-file | --import-htoprc) compopt -o default ;;
  --proc-root) compopt -o dirnames ;;
  *)
    [[ $typed == *,* ]] && earlier=${typed%,*},
    _pmutop_offer "$earlier" "${typed##*,}" < <(_pmutop_values "$program" "$option" 2>/dev/null)
    ;;
  esac
}

complete -F _pmutop pmutop
