#!/bin/sh
# Written by git cadence; `git cadence hooks uninstall` puts back what was here.
hook=@HOOK@
theirs="$(dirname "$0")/$hook.before-cadence"
