#!/bin/sh
# Stands first on PATH under a tool's name. During the test run it sources that tool's script, and
# then starts the real tool. The script can use $home, the run's private folder, and $real, the path
# of the real tool. It can export variables, or start the tool itself and exit.

tool=${0##*/}
home=${0%/*/*}

others= rest=$PATH:
while [ -n "$rest" ]; do
    case ${rest%%:*} in */cadence-run-*/bin) ;; *) others=$others${rest%%:*}: ;; esac
    rest=${rest#*:}
done
others=${others%:}
real=$(PATH=$others; command -v "$tool") || { echo "$tool: not found" >&2; exit 127; }

# A version manager's own shim may search PATH and find this one again.
export CADENCE_SHIM_DEPTH=$((${CADENCE_SHIM_DEPTH:-0} + 1))
[ "$CADENCE_SHIM_DEPTH" -lt 8 ] || PATH=$others

[ "$CADENCE_RUN" = "${home##*/}" ] || exec "$real" "$@"

. "$home/shims/$tool"
exec "$real" "$@"
