# Sourced by shim.sh. Has `cargo test` and `cargo nextest run` start each test binary through
# cargo-runner.sh. The setting goes on the command line, so a cargo that a test starts is untouched.

kind= at=0 previous= targets=default
for arg; do
    case $kind:$previous:$arg in
    :--color:* | :--config:* | :-Z:* | :*:[-+]*) ;;
    :*:test | :*:t) kind=cargo ;;
    :*:nextest) kind=pending ;;
    pending:*:run | pending:*:r) kind=nextest ;;
    pending:*) ;;
    :*) break ;;
    *:--) break ;;
    *:--no-run | *:--help | *:-h) kind= && break ;;
    *:--tests | *:--all-targets) [ $targets = chosen ] || targets=all; continue ;;
    *:--lib | *:--doc | *:--bin* | *:--test | *:--test=* | *:--example* | *:--bench*) targets=chosen; continue ;;
    *) continue ;;
    esac
    at=$((at + 1)) previous=$arg
done
case $kind in cargo | nextest) ;; *) exec "$real" "$@" ;; esac

# Cargo allows one runner, and the user's own comes first.
has_runner() {
    case $* in *.runner*) return ;; esac
    env | grep -q '^CARGO_TARGET_.*_RUNNER=' && return
    folder=$(pwd -P)/
    set -- "${CARGO_HOME:-$HOME/.cargo}"
    while [ -n "$folder" ]; do
        folder=${folder%/*}
        set -- "$@" "$folder/.cargo"
    done
    for folder; do
        grep -Eqs '^[^#]*runner *=' "$folder/config" "$folder/config.toml" && return
    done
    return 1
}
has_runner "$@" && exec "$real" "$@"

run=$(mktemp -d "$home/cargo/$kind.XXXXXX") || exit

# Runs cargo with the words of $1 added after its subcommand. They are never the user's text.
cargo_with() {
    added=$1 index=0
    shift
    for arg; do
        shift
        index=$((index + 1))
        case $added:$arg in
        *--lib*:--tests | *--test*:--tests | *--bin*:--tests) continue ;;
        *--lib*:--all-targets | *--test*:--all-targets | *--bin*:--all-targets) continue ;;
        esac
        set -- "$@" "$arg"
        [ $index -ne $at ] || set -- "$@" $added \
            --config "target.\"cfg(all())\".runner=['sh','$home/cargo-runner.sh','$run']"
    done
    "$real" "$@"
}

# Cargo cannot be asked for doctests together with other targets, so the wanted ones get a run of their own.
doctests=0
if [ -f "$home/only/cargo-doctests" ] && [ $kind:$targets = cargo:default ]; then
    case " $* " in *" -- "*) names= ;; *) names=-- ;; esac
    cargo_with --doc "$@" $names $(cat "$home/only/cargo-doctests")
    doctests=$?
    [ -f "$home/only/cargo-tests" ] || { echo $doctests >"$run/status" && exit $doctests; }
fi

narrow=
if [ -f "$home/only/cargo-targets" ] && [ $targets != chosen ]; then
    narrow=$(cat "$home/only/cargo-targets")
    # The packages that this command selects may not have those targets.
    cargo_with "--no-run $narrow" "$@" >"$run/output" 2>&1
    grep -Eq 'no (library|test|bin) target' "$run/output" && narrow=
fi
# One failing test binary must not keep the results of the others from being known.
case $* in *fail-fast* | *--max-fail*) ;; *) narrow="$narrow --no-fail-fast" ;; esac

cargo_with "$narrow" "$@"
status=$?
[ $status != 0 ] || status=$doctests
echo $status >"$run/status"
exit $status
