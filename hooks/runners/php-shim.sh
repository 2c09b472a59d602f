# Sourced by shim.sh. Has PHPUnit and Pest write a JUnit report, and run only the wanted tests.

runner=
for arg in "$tool" "$@"; do
    case ${arg##*/} in phpunit | phpunit*.phar | pest | simple-phpunit) runner=yes ;; esac
done
[ -n "$runner" ] || exec "$real" "$@"
export CADENCE_RUN=nested
: >"$home/phpunit/started"

case " $* " in *" --log-junit"*) ;; *) set -- "$@" --log-junit "$home/phpunit/$$.xml" ;; esac
case " $* " in *" --filter"*) ;; *) [ ! -f "$home/only/phpunit" ] || set -- "$@" --filter "$(cat "$home/only/phpunit")" ;; esac
