# Zsh's completion of git calls this for `git cadence`.
_git-cadence() { _cadence "$@"; }
compdef _cadence git-cadence
