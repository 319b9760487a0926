#!/bin/sh
# Before the files are replaced or removed: each user's daemon finishes its running jobs. It then waits, outside
# the bundle, until after.sh has removed the mark, and starts again if Nightdesk is still there.

is_daemon() {
  case $(readlink "$1/exe" 2>/dev/null) in
    /opt/nightdesk/nightdesk | /opt/nightdesk/nightdesk-python)
      tr '\0' ' ' <"$1/cmdline" 2>/dev/null | grep -Eq -- '-m nightdesk\.(daemon\.process|api\.daemon) | daemon run $' ;;
    *) false ;;
  esac
}

: >/run/nightdesk-upgrading
found=
for process in /proc/[0-9]*; do
  if is_daemon "$process" && kill -USR1 "${process#/proc/}"; then found="$found $process"; fi
done
[ -z "$found" ] || echo "Waiting for Nightdesk's running jobs to finish."
seconds=0
for process in $found; do
  while is_daemon "$process" && [ "$seconds" -lt 1200 ]; do
    sleep 1
    seconds=$((seconds + 1))
  done
done
