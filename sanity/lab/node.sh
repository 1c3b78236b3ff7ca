# shellcheck shell=bash
# A node's network, settings and power.

CONTROLLERS=(cpu cpuacct cpuset memory devices freezer blkio pids)

node_is_on() { alive "$STATE/$1/pid" "lab-$1"; }

in_node() {
  node_is_on "$1" || { say "node $1 is off; start it with 'lab boot $1'"; return 1; }
  nsenter -t "$(cat "$STATE/$1/pid")" -m -n -u -p -- "${@:2}"
}

node_cut() { ip -n lab-cp link set "$1" nomaster; }
node_heal() { ip -n lab-cp link set "$1" master br0; }

node_create() {
  local name=$1 n=${1#n} dir=$STATE/$1
  mkdir -p "$dir"/{kubelet,containerd,log,cni}
  ip netns add "lab-$name"
  ip -n lab-cp link add "$name" type veth peer eth0 netns "lab-$name"
  ip -n lab-cp link set "$name" master br0 up
  ip -n "lab-$name" addr add "10.77.0.1$n/24" dev eth0
  ip -n "lab-$name" link set eth0 up
  ip -n "lab-$name" link set lo up
  ip -n "lab-$name" route add default via 10.77.0.1
  ip -n lab-cp route add "10.78.$n.0/24" via "10.77.0.1$n"
  cat >"$dir/cni/10-lab.conflist" <<END
{"cniVersion": "1.0.0", "name": "lab", "plugins": [{"type": "bridge", "isDefaultGateway": true,
  "ipam": {"type": "host-local", "subnet": "10.78.$n.0/24", "dataDir": "/run/cni-ipam"}}]}
END
  cat >"$dir/containerd.toml" <<END
version = 2
root = "$dir/containerd"
[plugins."io.containerd.internal.v1.opt"]
  path = "$dir/containerd/opt"
[plugins."io.containerd.grpc.v1.cri"]
  sandbox_image = "localhost/pause:lab"
  restrict_oom_score_adj = true # works without CAP_SYS_RESOURCE
  [plugins."io.containerd.grpc.v1.cri".cni]
    bin_dir = "/usr/lib/cni"
    conf_dir = "$dir/cni"
END
  cat >"$dir/kubelet.yaml" <<END
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
authentication: {anonymous: {enabled: true}, webhook: {enabled: false}}
authorization: {mode: AlwaysAllow}
cgroupsPerQOS: false
enforceNodeAllocatable: []
evictionHard: {memory.available: 10Mi}
imageGCHighThresholdPercent: 100
makeIPTablesUtilChains: false
oomScoreAdj: 0
resolvConf: ""
volumePluginDir: $dir/flex
END
  short_waits || return 0
  cat >>"$dir/kubelet.yaml" <<END
nodeLeaseDurationSeconds: 16 # renewed every 4 s, to fit the controller manager's short grace period
nodeStatusUpdateFrequency: 4s
syncFrequency: 15s
END
}

# PID 1 of a node.
node_init() {
  local name=$1 dir=$STATE/$1 controller setting file
  echo "$name" >/proc/sys/kernel/hostname
  mount -t tmpfs tmpfs /run
  echo "${ZONE[$name]}" >/run/zone # what a cloud's metadata service would tell a driver
  umount -R /sys/fs/cgroup
  mount -t tmpfs tmpfs /sys/fs/cgroup
  for controller in "${CONTROLLERS[@]}"; do
    mkdir "/sys/fs/cgroup/$controller"
    mount -t cgroup -o "$controller" cgroup "/sys/fs/cgroup/$controller"
  done
  mount --bind "$dir/kubelet" /var/lib/kubelet
  mount --bind "$dir/log" /var/log
  mount --bind "$STATE/storage" /mnt/storage # the one folder that all nodes share: the storage network
  # kubelet insists on these machine-wide settings. Show it private files, so that the machine keeps its own.
  for setting in vm/overcommit_memory=1 vm/panic_on_oom=0 kernel/panic=10 kernel/panic_on_oops=1 \
    kernel/keys/root_maxkeys=1000000 kernel/keys/root_maxbytes=25000000; do
    file=$(mktemp /run/sysctl.XXXX)
    echo "${setting#*=}" >"$file"
    mount --bind "$file" "/proc/sys/${setting%=*}"
  done
  mount --make-rshared /
  containerd --config "$dir/containerd.toml" >>"$dir/containerd.log" 2>&1 &
  until [ -e /run/images-loaded ]; do sleep 0.1; done
  while :; do
    kubelet --config "$dir/kubelet.yaml" --kubeconfig "$KUBECONFIG" \
      --node-labels "topology.kubernetes.io/zone=${ZONE[$name]}" >>"$dir/kubelet.log" 2>&1 || sleep 1
  done
}

# A node gets a cgroup tree of its own below the caller's: kubelet stalls on other nodes' containers.
enter_cgroups() {
  local controller parent tree
  for controller in "${CONTROLLERS[@]}"; do
    parent=/sys/fs/cgroup/$controller$(grep ":$controller:" /proc/self/cgroup | cut -d: -f3)
    tree=$parent/lab-$1
    mkdir -p "$tree"
    if [ "$controller" = cpuset ]; then cp "$parent"/cpuset.{cpus,mems} "$tree"; fi
    echo "$BASHPID" >"$tree/cgroup.procs"
    echo "$tree"
  done >"$STATE/$1/cgroups"
}

node_boot() {
  local dir=$STATE/$1
  ! node_is_on "$1" || return 0
  (
    enter_cgroups "$1"
    close_inherited_files
    exec setsid nsenter --net="/run/netns/lab-$1" unshare --mount --uts --cgroup --pid --fork --mount-proc \
      "$SELF" node-init "$1"
  ) </dev/null >>"$dir/init.log" 2>&1 &
  disown
  wait_for pgrep -P $! -f node-init
  pgrep -P $! -f node-init >"$dir/pid"
  # Until the node has its own /run, ctr would reach a containerd of the machine's.
  wait_for in_node "$1" test -e /run/zone
  wait_for in_node "$1" ctr version
  import_images "$1"
  in_node "$1" touch /run/images-loaded
}

node_crash() {
  local tree link devices
  # They go with the node: once their volume is deleted, nothing shows that they are the lab's.
  mapfile -t devices < <(node_loop_devices "$1")
  stop "$STATE/$1/pid" "lab-$1"
  detach_loop_devices "${devices[@]}"
  if [ -e "$STATE/$1/cgroups" ]; then
    while read -r tree; do
      [ ! -d "$tree" ] || wait_for find "$tree" -depth -type d -delete
    done <"$STATE/$1/cgroups"
  fi
  for link in $(ip -n "lab-$1" -o link show type bridge 2>/dev/null | cut -d: -f2); do ip -n "lab-$1" link del "$link"; done
}
