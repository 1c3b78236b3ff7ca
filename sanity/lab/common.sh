# shellcheck shell=bash
# What every part of the lab uses.

NODES=(n1 n2 n3)
declare -A ZONE=([n1]=zone-a [n2]=zone-a [n3]=zone-b)

# Tests run with shorter waits than a real cluster's. Benchmarks set LAB_WAITS=stock, since those waits are part of what they time.
short_waits() { [ "${LAB_WAITS:-}" != stock ]; }

say() { echo "lab: $*" >&2; }
die() { say "$@"; exit 1; }

# Not `ip netns exec`, which hides /sys/fs/cgroup, and so keeps a test from booting a node.
IN_CLUSTER=(nsenter --net=/run/netns/lab-cp --)
in_cluster() { "${IN_CLUSTER[@]}" "$@"; }

# What outlives a command must not keep its caller's files open: one may be a lock, or a pipe that is waited on.
close_inherited_files() {
  local fd
  for fd in /proc/"$BASHPID"/fd/*; do
    fd=${fd##*/}
    if ((fd > 2)); then exec {fd}>&-; fi
  done
}

wait_for() {
  local deadline=$((SECONDS + 180))
  until "$@" >/dev/null 2>&1; do
    if ((SECONDS > deadline)); then
      say "gave up waiting for: $*"
      return 1
    fi
    sleep 0.25
  done
}

# alive PID_FILE NETNS: a stored PID counts only while it is still the lab's, since PIDs are reused.
alive() { [ -s "$1" ] && grep -qxF "$(cat "$1")" <<<"$(ip netns pids "$2" 2>/dev/null)"; }
dead() { ! alive "$@"; }

# stop PID_FILE NETNS
stop() {
  alive "$@" || return 0
  kill -KILL "$(cat "$1")"
  wait_for dead "$@"
}

is_up() { alive "$STATE/etcd.pid" lab-cp; }

need_root() { [ "$EUID" = 0 ] || die "the lab makes namespaces and mounts, so it needs root"; }

need_up() {
  need_root
  is_up || die "the lab is not running; start it with 'make lab-up'"
}

need_node() {
  need_up
  [[ " ${NODES[*]} " == *" $1 "* ]] || die "there is no node '$1'; the nodes are ${NODES[*]}"
}

# Programs in LAB_DIR are run as root, and by default it is in a folder where anyone can write.
check_lab_dir() {
  mkdir -p "$LAB_DIR"
  case $(stat -c %u "$LAB_DIR") in
    0 | "$EUID" | "${SUDO_UID:-0}") ;;
    *) die "$LAB_DIR belongs to another user; set LAB_DIR to a folder of your own" ;;
  esac
}
