# Completes gpusign in bash. The program says what can come next; nothing is evaluated.
# shellcheck shell=bash

_gpusign() {
  local line=${COMP_LINE:0:COMP_POINT} program=${1/#\~\//$HOME/} words=() word kind
  COMPREPLY=()

  # Bash also splits at = : and @, so join the pieces that no space parts.
  for word in "${COMP_WORDS[@]:0:COMP_CWORD+1}"; do
    if [[ ${#words[@]} == 0 || $line == [[:space:]]* ]]; then words+=(""); fi
    line=${line#"${line%%[![:space:]]*}"}
    words[-1]+=${line:0:${#word}}
    line=${line:${#word}}
  done
  if [[ ${words[-1]} == *[\<\>]* || ${words[*]: -2:1} == *[\<\>] ]]; then
    compopt -o default
    return
  fi
  words=("${words[@]//[\\\"\']/}")

  type -P -- "$program" >/dev/null || program=gpusign
  {
    read -r kind
    # Bash replaces only the last piece, which is $2.
    while IFS=$'\t' read -r word _; do COMPREPLY+=("${word:${#words[-1]}-${#2}}"); done
  } < <(command "$program" __complete "${words[@]:1}" 2>/dev/null)
  case $kind in
    files) compopt -o default ;;
    directories) compopt -o dirnames ;;
  esac
}

complete -F _gpusign gpusign
