#!/usr/bin/env bats
# Completion: what the program offers, and what Tab then does in each shell.
# shellcheck disable=SC2016 # Some names look like code.

load helpers

setup() {
  common_setup
  export HOME=$PWD
  unset XDG_CONFIG_HOME XDG_DATA_HOME XDG_CACHE_HOME
  make_key release
  make_key ops@example.org
  GPUSIGN_KEYRING="$PWD/other ring" make_key spare
  touch 'input $(touch ran) `touch ran`.jsonl' "$GPUSIGN_KEYRING/"'r$(touch ran).pub' vendor.pem
  mkdir dist
  touch distraction
}

# offers EXPECTED WORD...
offers() {
  diff <(echo "$1") <(gpusign __complete "${@:2}" | cut -f1 | paste -sd ' ')
}

# completes_in SHELL SETUP
completes_in() {
  command -v "$1" >/dev/null || skip "no $1"
  python3 -B "$BATS_TEST_DIRNAME/../support/press_tab.py" "$1" "$2" \
    $'gpusign keys ex\t--pri\tr\t' \
    $'gpusign keygen new -a ml-dsa-6\t' \
    $'gpusign sign --backend=g\t-qk ops@e\tinp\t' \
    $'gpusign --keyring "other ring" verify -k s\t--key=ven\t' \
    $'gpusign sign-files -C dis\tx' \
    $'gpusign sign --threads ven\t' \
    $'gpusign sign -o \'$(touch ran)\' -k \'$(touch ran)\' --determ\t' >got
  diff - got <<'END'
<keys><export><--private><release>
<keygen><new><-a><ml-dsa-65>
<sign><--backend=gpu><-qk><ops@example.org><input $(touch ran) `touch ran`.jsonl>
<--keyring><other ring><verify><-k><spare><--key=vendor.pem>
<sign-files><-C><dist/x>
<sign><--threads><ven>
<sign><-o><$(touch ran)><-k><$(touch ran)><--deterministic>
END
  [[ ! -e ran ]]
}

@test "what is offered follows the grammar" {
  offers "words sign sign-files" si
  offers "words keygen keys" --keyring sign ke
  offers "words export" help keys e
  offers "words bash zsh fish" completions ''
  offers "words keygen sign verify" bench --op ''
  offers "words --format=archive" convert --format=a
  offers "words all" sign --devices ''
  offers "words ops@example.org release" keys remove ''
  offers "words -krelease" sign -kr
  offers "words spare" sign --keyring='~/other ring' -k ''
  offers "words --json" keys show release --j
  offers files sign -k ./
  offers files sign -k release ''
  offers files sign -- --
  offers files keys import name ''
  offers files sign --keyring vendor.pem -k ''
  offers directories sign --keyring ''
  offers "words $(gpusign algorithms --json | jq -r .alg | xargs)" keygen -a ''
}

@test "Tab completes in bash" {
  completes_in bash 'source <(gpusign completions bash)'
}

@test "Tab completes in bash, loaded by bash-completion" {
  [[ -f /usr/share/bash-completion/bash_completion ]] || skip "no bash-completion"
  mkdir -p .local/share/bash-completion/completions
  gpusign completions bash >.local/share/bash-completion/completions/gpusign
  completes_in bash 'source /usr/share/bash-completion/bash_completion'
}

@test "Tab completes in zsh, sourced or loaded from fpath" {
  local start='bindkey -e; autoload compinit; compinit -u'
  completes_in zsh "$start; source <(gpusign completions zsh)"
  mkdir .functions
  gpusign completions zsh >.functions/_gpusign
  completes_in zsh "fpath+=~/.functions; $start"
}

@test "Tab completes in fish" {
  # Without the second, fish would start to read every manual page of the machine.
  mkdir -p .config/fish/completions {.local/share,.cache}/fish/generated_completions
  gpusign completions fish >.config/fish/completions/gpusign.fish
  completes_in fish 'set fish_autosuggestion_enabled 0'
}
