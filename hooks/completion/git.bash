# Git's own completion calls this for `git cadence`.
_git_cadence() {
    local at=1
    while [[ $at -lt $COMP_CWORD && ${COMP_WORDS[at]} != cadence ]]; do at=$((at + 1)); done
    local COMP_WORDS=("${COMP_WORDS[@]:at}") COMP_CWORD=$((COMP_CWORD - at))
    COMP_WORDS[0]=cadence
    _cadence cadence "${COMP_WORDS[COMP_CWORD]}" "${COMP_WORDS[COMP_CWORD - 1]}"
}
complete -F _cadence -o bashdefault -o default git-cadence
