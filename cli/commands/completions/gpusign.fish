# Completes gpusign in fish. The program says what can come next; nothing is evaluated.

function __gpusign_answer
    set -l words (commandline --current-process --tokenize --cut-at-cursor)
    set -l typed (commandline --current-token --cut-at-cursor | string unescape)
    set -l program (string replace --regex -- '^~/' "$HOME/" $words[1])
    command --query -- $program; or set program gpusign
    command $program __complete $words[2..] "$typed" 2>/dev/null
end

function __gpusign_wants
    set -l answer (__gpusign_answer)
    test "$answer[1]" = $argv[1]
end

complete -c gpusign --no-files --arguments '(__gpusign_answer)[2..]'
complete -c gpusign --condition '__gpusign_wants files' --force-files
complete -c gpusign --condition '__gpusign_wants directories' \
    --arguments '(__fish_complete_directories (commandline --current-token) "")'
