#compdef gpusign
# Completes gpusign in zsh. The program says what can come next; nothing is evaluated.

_gpusign() {
  local program=${${(Q)words[1]}/#\~\//$HOME/}
  local -a answer offers
  whence -p -- $program >/dev/null || program=gpusign
  answer=("${(@f)$(command $program __complete "${(@Q)words[2,CURRENT-1]}" "${(Q)PREFIX}" 2>/dev/null)}")

  case $answer[1] in
    files) compset -P 1 '--*='; _files ;;
    directories) compset -P 1 '--*='; _files -/ ;;
    words)
      offers=("${(@)${(@)answer[2,-1]%$'\t'}/$'\t'/:}")
      _describe -t values gpusign offers
      ;;
  esac
}

# This file is either loaded from $fpath, as the function itself, or sourced.
if [[ $funcstack[1] == _gpusign && $zsh_eval_context[-1] != file ]]; then
  _gpusign "$@"
else
  compdef _gpusign gpusign
fi
