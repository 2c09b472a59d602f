# Sourced by shim.sh. Has `bun test` and `deno test` run once, and write a JUnit report beside their usual output.

[ "$1" = test ] || exec "$real" "$@"
export CADENCE_RUN=nested
shift

filtered= reports=
for arg; do
    shift
    case $arg in
    --watch | --watch=* | --hot) continue ;;
    --junit-path* | --reporter-outfile*) reports=yes ;;
    -- | [!-]*) filtered=yes ;;
    esac
    set -- "$@" "$arg"
done

# File filters add up, so ours go in only where the user has none.
if [ -z "$filtered" ] && [ -f "$home/only/js-files" ]; then
    while IFS= read -r file; do
        case $file in "$(pwd -P)"/*) set -- "$@" "$file" ;; esac
    done <"$home/only/js-files"
fi

# Each writes one report, and the user's own comes first.
[ -z "$reports" ] || exec "$real" test "$@"
run=$(mktemp -d "$home/$tool/run.XXXXXX") || exit
pwd -P >"$run/folder"
case $tool in
bun) set -- test --reporter=junit "--reporter-outfile=$run/report.xml" "$@" ;;
deno) set -- test "--junit-path=$run/report.xml" "$@" ;;
esac
