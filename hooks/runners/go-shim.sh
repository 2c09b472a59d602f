# Sourced by shim.sh. Restores `-exec` if the test command replaced GOFLAGS, and keeps a copy of what
# `go test` prints.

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
