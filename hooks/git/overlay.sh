#!/bin/sh
# Written by git cadence; `git cadence hooks uninstall` removes this folder.
hook=@HOOK@

# The folder that git would use without this one. It is looked up each time, since husky and the
# like set it again.
folder=$(git config --type=path --get-all core.hooksPath | grep -v '/cadence/hooks$' | tail -n 1)
theirs="${folder:-$(git rev-parse --git-common-dir)/hooks}/$hook"
