# Cargo's target runner: `cargo-runner.sh RUN BINARY ARGS...`. It has libtest log each result to a
# file, which nothing that a test prints can reach.

home=${0%/*} run=$1 binary=$2
shift 2
export CADENCE_RUN=nested
: >"$run/built"

# Doctests have no dependency file, and a custom harness may not know the option.
case " $* " in *" --list "* | *" --logfile"*) exec "$binary" "$@" ;; esac
[ -f "$binary.d" ] && LC_ALL=C grep -qF RUST_TEST_SHUFFLE_SEED "$binary" &&
    LC_ALL=C grep -qF 'Write logs to the specified file' "$binary" || exec "$binary" "$@"

# Name filters add up, so ours go in only where the user has none.
if [ -f "$home/only/cargo-names" ]; then
    filtered=
    for arg; do
        case $arg in --exact | [!-]*) filtered=yes ;; esac
    done
    [ -n "$filtered" ] || while IFS= read -r name; do set -- "$@" "$name"; done <"$home/only/cargo-names"
fi

target=$(mktemp "$run/target.XXXXXX") || exit
{ printf '%s\n' "$CARGO_MANIFEST_DIR"; head -n 1 "$binary.d"; printf '%s\n' "$@"; } >"$target"
exec "$binary" --logfile "$target.log" "$@"
