#!/bin/sh
# Stands first on PATH under a tool's name. It puts back the variables that the test command
# replaced, and points cargo at the runner script. Anything else goes straight to the real tool.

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

case $tool in
node)
    case $NODE_OPTIONS in
    *"$home"*) ;;
    *) export NODE_OPTIONS="--require \"$home/preload.cjs\" $NODE_OPTIONS" ;;
    esac
    ;;
pytest | python | python3)
    case $PYTHONPATH in *"$home"*) ;; *) export PYTHONPATH="${PYTHONPATH:+$PYTHONPATH:}$home/python" ;; esac
    case $PYTHONPATH in *"$CADENCE_SCRATCH_PYTHON"*) ;; *) PYTHONPATH=$CADENCE_SCRATCH_PYTHON:$PYTHONPATH ;; esac
    ;;
go)
    [ "$1" = test ] || { [ "$1" = -C ] && [ "$3" = test ]; } || exec "$real" "$@"
    case $GOFLAGS in
    *"$home"*) ;;
    *) export GOFLAGS="-count=1 '-exec=sh \"$home/go-exec.sh\"' $GOFLAGS" ;;
    esac
    # Build failures are only in go's own output, which the command may throw away.
    log=$(mktemp "$home/go-output/XXXXXX") || exit
    { {
        { "$real" "$@" 2>&4 3>&- 4>&-; echo $? >"$log.status"; } | tee -a "$log" >&3
    } 4>&1 | tee -a "$log" >&2; } 3>&1
    exit "$(cat "$log.status")"
    ;;
cargo) . "$home/cargo-shim.sh" ;;
esac
exec "$real" "$@"
