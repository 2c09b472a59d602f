# Go's `-exec` program: `go-exec.sh BINARY ARGS...`, started in the package's folder. It keeps the
# binary's framed output, where a marker byte tells the testing package's lines from a test's own.

home=${0%/*} binary=$1
shift
# What go would have used had `-exec` not been given.
emulator=$(command -v "go_${GOOS}_${GOARCH}_exec")
case $CADENCE_RUN:$binary in
"${home##*/}":*.test) ;;
*) exec ${emulator:+"$emulator"} "$binary" "$@" ;;
esac
export CADENCE_RUN=nested

folder=$(pwd -P) pattern=
if [ -f "$home/only/go" ]; then
    while IFS=' ' read -r names wanted; do
        [ "$wanted" = "$folder" ] && pattern=$names
    done <"$home/only/go"
    [ -n "$pattern" ] || exit 0
fi

log=$(mktemp "$home/go/XXXXXX") || exit
# The files that build constraints left out are not named in the binary.
{
    printf '%s\n' "$folder"
    printf '/%s\n' *_test.go >"$log.files"
    LC_ALL=C grep -aoF -f "$log.files" "$binary" | sort -u
} >"$log"

shown=plain
for arg; do
    shift
    case $arg in
    -test.v=test2json) shown=framed ;;
    -test.v | -test.v=true) shown=verbose ;;
    *) set -- "$@" "$arg" ;;
    esac
done
show() {
    case $shown in
    framed) cat ;;
    verbose) LC_ALL=C tr -d '\016\017\026' | LC_ALL=C sed '/^=== NAME  *$/d' ;;
    plain) LC_ALL=C tr -d '\016\017\026' | LC_ALL=C sed -E '/^(=== (RUN|NAME|PAUSE|CONT) |--- (PASS|SKIP): )/d' ;;
    esac
}

# The last `-test.run` counts, so the user's own filter wins.
{
    ${emulator:+"$emulator"} "$binary" -test.v=test2json ${pattern:+"-test.run=$pattern"} "$@" 2>&1
    echo $? >"$log.status"
} | tee "$log.log" | show
exit "$(cat "$log.status")"
