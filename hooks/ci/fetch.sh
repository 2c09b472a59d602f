if [ "$(git rev-parse --is-shallow-repository)" = true ]; then
  git fetch --quiet --no-tags --unshallow origin "$(git rev-parse HEAD)"
fi
git fetch --quiet --no-tags origin '+refs/heads/*:refs/remotes/origin/*'
[ ! -d .cadence ] || git cadence sync origin --fetch-only
