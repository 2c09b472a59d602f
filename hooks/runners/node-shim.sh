# Sourced by shim.sh. Restores the preloaded script if the test command replaced NODE_OPTIONS.

case $NODE_OPTIONS in
*"$home"*) ;;
*) export NODE_OPTIONS="--require \"$home/preload.cjs\" $NODE_OPTIONS" ;;
esac

# A watcher would never end. Node reads this flag before any script can take it out.
case " $* " in *" --test "*)
    for arg; do
        shift
        [ "$arg" = --watch ] || set -- "$@" "$arg"
    done
esac
