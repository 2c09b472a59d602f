# Sourced by shim.sh. Has `dotnet test` write a TRX report for each project, and run only the wanted tests.

[ "$1 $2" != "watch test" ] || shift
# Microsoft.Testing.Platform takes other options.
[ "$1" = test ] && ! grep -qs Microsoft.Testing.Platform global.json || exec "$real" "$@"
export CADENCE_RUN=nested
shift

case " $* " in *" --filter"*) ;; *) [ ! -f "$home/only/dotnet" ] || set -- --filter "$(cat "$home/only/dotnet")" "$@" ;; esac
set -- test --logger "trx;LogFilePrefix=$home/dotnet/$$" "$@"
