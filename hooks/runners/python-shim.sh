# Sourced by shim.sh. Restores the scripts that Python loads, if the test command replaced PYTHONPATH.

case $PYTHONPATH in *"$home"*) ;; *) export PYTHONPATH="$home/python${PYTHONPATH:+:$PYTHONPATH}" ;; esac
