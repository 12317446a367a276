#!/bin/bash
# usage: check-layers.sh BUILD_DIRECTORY
# Checks the shape of the code: by its text, and by what its objects call.
set -euo pipefail

declare -A may_include=(
  [base]=''
  [model]='base'
  [platform]='base model'
  [linux]='base model platform'
  [table]='base model'
  [config]='base model table'
  [history]='base model platform'
  [engine]='base model platform table config history'
  [report]='base model table config engine'
  [ui]='base model table config engine'
  [app]='base model platform table config history engine report ui'
)

# What the layers that do no I/O may not call. The terminal is the screen's own.
system_calls='(__)?(f?open(at)?(64)?|p?read|p?write|f?stat(at)?|opendir|readlink(at)?|ioctl|syscall|kill|fork|p?poll)(_chk|_2)?|file_.*'
pure='model|table|report|ui'
terminal='^src/ui/term/(terminal|keyboard)\.c$'

layer_of() {
  case $1 in
  linux/*) layer=linux ;;
  src/*/*) IFS=/ read -r _ layer _ <<<"$1" ;;
  *) layer=app ;;
  esac
}

status=0
complain() {
  echo "$*" >&2
  status=1
}

check_includes() {
  local file line text name header from
  while IFS=: read -r file line text; do
    name=${text#*[\"<]}
    name=${name%%[\">]*}
    if [[ $name =~ (curses|^term)\.h$ && ! $file =~ $terminal ]]; then
      complain "$file:$line: only the terminal and its keyboard may include $name"
    fi
    [[ $name == *../* ]] && complain "$file:$line: name $name from src/ or linux/"
    [[ $file == src/engine/*.h && $name == platform/* ]] &&
      complain "$file:$line: this would pass $name on to the screen"
    [[ $name == engine/state.h && $file != src/engine/*.c ]] &&
      complain "$file:$line: $name is the engine's own"
    for header in "${file%/*}/$name" "src/$name" "linux/$name"; do
      [[ -f $header ]] || continue
      layer_of "$file"
      from=$layer
      layer_of "$header"
      [[ " $from ${may_include[$from]-} " == *" $layer "* ]] ||
        complain "$file:$line: $from may not include $header"
      break
    done
  done < <(grep -rn --include='*.[ch]' '^# *include' src linux)
}

check_type_names() {
  local name
  while read -r name; do
    complain "the type name $name is used twice"
  done < <(grep -rhoE --include='*.[ch]' '^(\} [A-Z]\w+;|typedef enum \{.*\} \w+;|struct [A-Z]\w+ \{)' \
    src linux | sed -E 's/^struct //; s/( \{|;)$//; s/.* //' | sort | uniq -d)
}

# Prints "CALLER SYMBOL DEFINER" for each symbol that an object needs. libc is "-".
list_calls() {
  find src linux -name '*.c' ! -name '*.bpf.c' | sed 's/c$/o/' | (cd "$1" && xargs nm -A -P -g) |
    awk '{ sub(/\.o:$/, ".c", $1) }
         $3 == "U" { needs[$1 " " $2] = $2; next }
         { definer[$2] = $1 }
         END { for (call in needs) print call, needs[call] in definer ? definer[needs[call]] : "-" }'
}

check_calls() {
  local calls file symbol
  calls=$(list_calls "$1")
  while read -r file symbol _; do
    layer_of "$file"
    [[ $layer =~ ^($pure)$ && $symbol =~ ^($system_calls)$ && ! $file =~ $terminal ]] &&
      complain "$file: $layer may not call $symbol"
  done < <(grep -E " ($system_calls) " <<<"$calls")
  awk '$3 != "-" { print $1, $3 }' <<<"$calls" | tsort >/dev/null ||
    complain "those files call each other in a circle"
}

check_includes
check_type_names
check_calls "$1"
exit "$status"
