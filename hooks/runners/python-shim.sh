# Sourced by shim.sh. Restores the pytest plug-in, and the import redirection of a scratch checkout,
# if the test command replaced PYTHONPATH.

case $PYTHONPATH in *"$home"*) ;; *) export PYTHONPATH="${PYTHONPATH:+$PYTHONPATH:}$home/python" ;; esac
case $PYTHONPATH in *"$CADENCE_SCRATCH_PYTHON"*) ;; *) PYTHONPATH=$CADENCE_SCRATCH_PYTHON:$PYTHONPATH ;; esac
