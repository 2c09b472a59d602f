(
  top=$PWD
  # Outside the project, whose Rust version and cargo settings are not meant for this build.
  mkdir -p "$tool" && cd "$tool"
  case $CADENCE_SOURCE in
    '') echo 'error: set CADENCE_SOURCE to a git URL that git cadence can be built from' >&2; exit 2 ;;
    preinstalled) mkdir -p bin && cp "$(command -v git-cadence)" bin/; exit ;;
    .*) set -- --path "$top/$CADENCE_SOURCE" --target-dir "$(mktemp -d)" ;;
    *'#'*) set -- --git "${CADENCE_SOURCE%#*}" --rev "${CADENCE_SOURCE##*#}" ;;
    *://*) set -- --git "$CADENCE_SOURCE" ;;
    *) set -- --version "$CADENCE_SOURCE" ;;
  esac
  cargo install --locked --root "$tool" "$@" git-cadence
)
