# Runs in the application's container, and needs only sh and sleep. The first line, which sets $self, is added to it.
# $1 is the time limit, and $3 the number of input lines that are the hook.
# A hook is overdue if it is not quiet after $2 seconds, or still runs $4 seconds after it got quiet.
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

# These two read all of the hook's output, so that it never blocks or breaks.
relay_signal() {
  read -r line && { say quiet; echo >&5; }
  while read -r line; do :; done
}
relay_errors() {
  left=30
  while IFS= read -r line || [ -n "$line" ]; do
    [ $((left -= 1)) -lt 0 ] || printf 'said %.200s\n' "$line" >&4
  done
}

# The guard lives as long as the hook does, and other guards know it by the first line of its command.
guard='
read -r shell </proc/$$/comm
for process in /proc/[0-9]*; do
  read -r name <"$process/comm" && [ "$name" = "$shell" ] && read -r first <"$process/cmdline" || continue
  case $first in *"held=$held") [ "$process" = /proc/$$ ] || { echo busy "${process#/proc/}" >&4; exit 1; } ;; esac
done
trap : TERM
sh -c "$1" hook 2>&6 4>&- 6>&-
exit $?'

run() {
  (
    trap - PIPE TERM
    export ORDINAL_HOOK="$hook" ORDINAL_HOOK_SECONDS="$1"
    exec sh -c "held=$self$guard" guard 'trap : TERM; eval "unset ORDINAL_HOOK; $ORDINAL_HOOK"' 5>&- 7>&-
  )
  say ended $?
  printf '\n\n' >&5
}

sleep 0 || { say nosleep; exit; }
hook= left=$3
while [ $((left -= 1)) -ge 0 ]; do
  IFS= read -r line || exit
  hook="$hook$line
"
done
say started

{ expires "$1" && say late; say closing; } |
  { { run "$1" | relay_signal; } 6>&1 | relay_errors; } 5>&1 |
  { { expires "$2" || expires "$4"; } && { say overdue; kill -TERM -$$; }; }
exit 0
