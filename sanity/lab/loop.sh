# shellcheck shell=bash
# Loop devices are machine-wide, and outlive the node that made them. The driver puts one on a block
# volume's file, and kubelet another on that one.

# losetup matches by inode, so a node's own paths do not matter.
loop_devices_on() { losetup --associated "$1" --noheadings --output NAME; }

# lab_loop_devices lists the driver's devices, on any node.
lab_loop_devices() {
  local file
  for file in "$STATE"/storage/*/volumes/*/data; do
    [ ! -f "$file" ] || loop_devices_on "$file"
  done
}

# node_loop_devices NODE lists those that a running node has mounted.
node_loop_devices() {
  local device
  node_is_on "$1" || return 0
  for device in $(lab_loop_devices); do
    if grep -qF " ${device#/dev} /var/lib/kubelet/" "/proc/$(cat "$STATE/$1/pid")/mountinfo"; then echo "$device"; fi
  done
}

# detach_loop_devices DEVICE...: those, and kubelet's on top of them.
detach_loop_devices() {
  local device
  for device in "$@"; do
    { loop_devices_on "$device"; echo "$device"; } | xargs losetup --detach || true
  done
}
