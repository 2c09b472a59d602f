# Sourced by shim.sh. Has ctest write a JUnit report, and notes which program each test starts and what that was built from.

case " $* " in *" -N "* | *" --show-only"* | *" --version "* | *" --help"* | *" --build-and-test "* | *" -S "* | *" --output-junit"*)
    exec "$real" "$@"
esac
export CADENCE_RUN=nested
run=$(mktemp -d "$home/ctest/run.XXXXXX") || exit
"$real" "$@" -N -V >"$run/tests" 2>&1
build=$(sed -n 's/^Test project //p' "$run/tests")
find "${build:-.}" -path '*/CMakeFiles/*.dir/*' -name '*.o' >"$run/objects"

# Prints the numbers of the tests whose program was built from a file of this name.
tests_of() {
    grep -F "/$1.o" "$run/objects" | sed 's,.*/CMakeFiles/\([^/]*\)\.dir/.*,\1,' | while IFS= read -r target; do
        sed 's/$/ /' "$run/tests" | grep -F "/$target " | sed -n 's/^\([0-9]*\): Test command: .*/,\1/p'
    done | tr -d '\n'
}

if [ -f "$home/only/ctest" ]; then
    wanted=0,0,0
    while IFS= read -r name; do
        numbers=$(tests_of "$name")
        [ -n "$numbers" ] || { wanted= && break; }
        wanted=$wanted$numbers
    done <"$home/only/ctest"
    case " $* " in *" -I "*) ;; *) [ -z "$wanted" ] || set -- "$@" -I "$wanted" ;; esac
fi
set -- "$@" --output-junit "$run/report.xml"
