
if [ -x "$theirs" ]; then
    exec "$theirs" "$@"
fi
