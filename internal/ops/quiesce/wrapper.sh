# Runs in the application's container, and needs only sh and sleep. The first line, which sets $self, is added to it.
# $1 is the time limit, $2 the time at which a hook is overdue, $3 the number of input lines that are the hook.
# Every process is waited for: PostgreSQL as PID 1 takes an orphan that dies of a signal for a crashed backend.
trap '' PIPE TERM
exec 4>&1 7>&2 2>/dev/null # containerd closes the input of a command that has closed its standard error
say() { echo "$@" >&4; }

# expires waits for a line or the end of its input, and is true if $1 seconds pass first.
expires() {
  exec 3<&0
  sleep "$1" >/dev/null &
  timer=$!
  { read -r word && say "$word"; kill -9 $timer; } <&3 >/dev/null &
  reader=$!
  wait $timer && kill -9 $reader
  expired=$?
  wait
  return $expired
}

# relay passes on $2 lines and reads all, so that the hook's output never blocks or breaks.
relay() {
  left=$2
  while IFS= read -r line || [ -n "$line" ]; do
    [ $((left -= 1)) -lt 0 ] || printf '%s %.200s\n' "$1" "$line" >&4
  done
}

run() {
  (
    trap - PIPE TERM
    export ORDINAL_HOOK="$hook" ORDINAL_HOOK_SECONDS="$1"
    exec sh -c 'trap : TERM; eval "unset ORDINAL_HOOK; $ORDINAL_HOOK"' hook 2>&6 4>&- 5>&- 6>&- 7>&-
  )
  say ended $?
  echo >&5
}

sleep 0 || { say nosleep; exit; }
for process in /proc/[0-9]*; do
  read -r first <"$process/cmdline" || continue
  case $first in *"self=$self") [ "$process" = /proc/$$ ] || { say busy "${process#/proc/}"; exit; } ;; esac
done
hook= left=$3
while [ $((left -= 1)) -ge 0 ]; do
  IFS= read -r line || exit
  hook="$hook$line
"
done
say started

{ expires "$1" && say late; say closing; } |
  { { run "$1" | relay quiet 1; } 6>&1 | relay said 30; } 5>&1 |
  { expires "$2" && { say overdue; kill -TERM -$$; }; }
exit 0
