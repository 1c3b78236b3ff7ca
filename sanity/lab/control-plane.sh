# shellcheck shell=bash
# The control plane: plain processes in the network namespace lab-cp, whose bridge joins the nodes.

API=10.96.0.1 # the first Service address, so that pods reach the API server without kube-proxy

# daemon NAME COMMAND...
daemon() {
  (
    close_inherited_files
    export GOGC=500 # processor time bounds the tests, and memory does not
    exec setsid "${IN_CLUSTER[@]}" "${@:2}"
  ) </dev/null >>"$STATE/$1.log" 2>&1 &
  echo $! >"$STATE/$1.pid"
  disown
}

credentials() {
  local token
  token=$(openssl rand -hex 16)
  openssl genrsa -out "$STATE/accounts.key" 2048 2>/dev/null
  openssl req -x509 -newkey rsa:2048 -nodes -days 30 -subj /CN=lab -addext "subjectAltName=IP:$API" \
    -keyout "$STATE/api.key" -out "$STATE/api.crt" 2>/dev/null
  echo "$token,admin,admin,system:masters" >"$STATE/tokens.csv"
  kubectl config set-cluster lab --server="https://$API" --certificate-authority="$STATE/api.crt"
  kubectl config set-credentials admin --token="$token"
  kubectl config set-context lab --cluster=lab --user=admin
  kubectl config use-context lab
} >/dev/null

network() {
  ip netns add lab-cp
  ip -n lab-cp link set lo up
  ip -n lab-cp link add br0 address 02:00:00:00:00:01 type bridge # fixed, or cutting one node can change it for all
  ip -n lab-cp addr add 10.77.0.1/24 dev br0
  ip -n lab-cp addr add $API/32 dev br0
  ip -n lab-cp link set br0 up
  in_cluster sysctl -qw net.ipv4.ip_forward=1
}

api_start() {
  dead "$STATE/apiserver.pid" lab-cp || return 0
  daemon apiserver kube-apiserver --etcd-servers=http://127.0.0.1:2379 --secure-port=443 \
    --advertise-address=10.77.0.1 --service-cluster-ip-range=10.96.0.0/24 --allow-privileged \
    --tls-cert-file="$STATE/api.crt" --tls-private-key-file="$STATE/api.key" \
    --token-auth-file="$STATE/tokens.csv" --authorization-mode=RBAC \
    --feature-gates=MutatingAdmissionPolicy=true --runtime-config=admissionregistration.k8s.io/v1beta1=true \
    --kubelet-preferred-address-types=InternalIP --service-account-issuer=https://lab \
    --service-account-key-file="$STATE/accounts.key" --service-account-signing-key-file="$STATE/accounts.key"
  wait_for in_cluster kubectl get --raw /readyz
}

api_stop() { stop "$STATE/apiserver.pid" lab-cp; }

control_plane() {
  credentials
  network
  daemon etcd etcd --data-dir "$STATE/etcd" --unsafe-no-fsync
  api_start
  local waits=()
  if short_waits; then
    # A silent node is NotReady after 20 s, not 50, and claims resync every 2 s, not 15.
    waits=(--kube-api-qps=200 --kube-api-burst=400 --node-monitor-period=2s --node-monitor-grace-period=20s --pvclaimbinder-sync-period=2s)
  fi
  daemon controller-manager kube-controller-manager --kubeconfig="$KUBECONFIG" --leader-elect=false \
    --root-ca-file="$STATE/api.crt" --service-account-private-key-file="$STATE/accounts.key" \
    --flex-volume-plugin-dir="$STATE/flex" "${waits[@]}"
  daemon scheduler kube-scheduler --kubeconfig="$KUBECONFIG" --leader-elect=false
}

snapshot_controller() {
  local module
  module=$(go list -C "$HERE/sidecars" -f '{{.Module.Dir}}' github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1)
  in_cluster kubectl apply --kustomize "$module/config/crd" >/dev/null
  wait_for in_cluster kubectl wait --for=condition=Established crd --all
  daemon snapshot-controller "$LAB_DIR/sidecars/snapshot-controller" --kubeconfig="$KUBECONFIG" \
    --retry-interval-max=4s --kube-api-qps=100 --kube-api-burst=200
}
