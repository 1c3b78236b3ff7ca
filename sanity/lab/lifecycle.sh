# shellcheck shell=bash
# Starting, testing and stopping the whole lab.

# The namespaces' names are machine-wide, so a lab from another LAB_DIR counts too.
need_down() {
  [ -z "$(ip netns pids lab-cp 2>/dev/null)" ] ||
    die "a lab is already running; test on it with 'make lab-test', or stop it with 'make lab-down'"
}

up() {
  local node
  need_down
  mkdir -p "$STATE"
  down # whatever a killed lab left behind
  say "starting Kubernetes"
  mkdir -m 700 "$STATE"
  mkdir -p "$STATE"/{storage,pod-logs} /var/lib/kubelet /mnt/storage
  build_image pause
  control_plane
  for node in "${NODES[@]}"; do
    node_create "$node"
    node_boot "$node"
  done
  snapshot_controller
  for node in "${NODES[@]}"; do wait_for in_cluster kubectl wait --for=condition=Ready "node/$node"; done
  wait_for in_cluster kubectl get serviceaccount default
  in_cluster kubectl get nodes -L topology.kubernetes.io/zone
}

down() {
  local node file devices
  [ -d "$STATE" ] || return 0
  for node in "${NODES[@]}"; do
    node_crash "$node" || true
    ip netns del "lab-$node" 2>/dev/null || true
  done
  for file in "$STATE"/*.pid; do stop "$file" lab-cp || true; done
  ip netns del lab-cp 2>/dev/null || true
  mapfile -t devices < <(lab_loop_devices) # of nodes that were killed from outside
  detach_loop_devices "${devices[@]}"
  rm -rf "$STATE"
}

build_tests() {
  [[ $1 != *full* ]] || install_tools postgresql
  [[ $1 != *full* ]] || unpack_debian bin/promtool prometheus
  [[ $1 != *full* ]] || install_tools last-release
  go test -C "$REPO" -c -tags "$1" -o "$LAB_DIR/e2e.test" ./sanity/e2e
}

# Tests mostly wait, so more of them run at once than there are cores.
# They run in the background because bash handles no signal while it waits for a foreground command.
run_tests() {
  cd "$REPO/sanity/e2e" || return
  "${IN_CLUSTER[@]}" "$LAB_DIR/e2e.test" -test.v -test.parallel=6 -test.timeout=90m "$@" &
  local tests=$! status=0
  trap 'kill "$tests"; exit 130' INT TERM HUP
  wait "$tests" || status=$?
  trap 'exit 130' INT TERM HUP
  return "$status"
}

save_logs() {
  local log
  rm -rf "$LAB_DIR/logs"
  mkdir "$LAB_DIR/logs"
  in_cluster kubectl get nodes,pods --all-namespaces --output=wide --request-timeout=5s
  for log in "$STATE"/*.log "$STATE"/n?/*.log; do
    echo "--- the end of ${log#"$STATE"/}"
    tail -n 10 "$log" | cut -c 1-400
  done
  (cd "$STATE" && cp -r --parents ./*.log n?/*.log n?/log/pods pod-logs "$LAB_DIR/logs")
  say "all logs are in $LAB_DIR/logs"
}

clean_up() {
  local status=$?
  trap '' INT TERM HUP PIPE
  set +e
  if [ "$status" != 0 ] && [ "$status" != 130 ]; then save_logs; fi
  say "cleaning up"
  down
  exit "$status"
}

run() {
  install_tools lab
  need_down
  build_tests "$1"
  trap clean_up EXIT
  trap 'exit 130' INT TERM HUP
  up
  load
  run_tests "${@:2}"
}
