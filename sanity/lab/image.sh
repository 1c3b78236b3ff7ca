# shellcheck shell=bash
# Images: built from local programs, kept between runs, and imported into each node's containerd.

IMAGES=$LAB_DIR/images

lab_buildah() { buildah --root "$STATE/buildah" --runroot "$STATE/buildah-run" --storage-driver vfs "$@"; }

# build_image NAME [PROGRAM...]: busybox and the programs, with their libraries, as localhost/NAME:lab.
# It idles unless a pod names a command.
build_image() {
  local name=$1 programs=("${@:2}") sum work root program library
  sum=$(cksum "$HERE/image.sh" "$(command -v busybox)" "${programs[@]}" | cksum)
  if [ "$(cat "$IMAGES/$name.sum" 2>/dev/null)" != "$sum" ]; then
    rm -f "$IMAGES/$name".{tar,sum}
    work=$(lab_buildah from scratch)
    root=$(lab_buildah mount "$work")
    mkdir -p "$root/bin" "$IMAGES"
    mkdir -m 1777 "$root/tmp"
    for program in "$(command -v busybox)" "${programs[@]}"; do
      cp "$program" "$root/bin/"
      for library in $(ldd "$program" 2>/dev/null | grep -o '/[^ ]*' || true); do cp -L --parents "$library" "$root"; done
    done
    chroot "$root" /bin/busybox --install -s /bin
    lab_buildah config --env PATH=/bin --entrypoint '["sh", "-c", "trap exit TERM; sleep 2147483647 & wait"]' "$work" 2>/dev/null
    # As in the Dockerfile. The controller's pod must not be root, and names no user.
    case $name in csi-ordinal | tools) lab_buildah config --user 65532:65532 "$work" ;; esac
    lab_buildah commit --quiet --rm "$work" "docker-archive:$IMAGES/$name.tar:localhost/$name:lab" >/dev/null
    echo "$sum" >"$IMAGES/$name.sum"
  fi
  mkdir -p "$STATE/images"
  cp "$IMAGES/$name.sum" "$STATE/images/$name"
}

# import_images NODE: gives the node each image of this run that it lacks.
import_images() {
  local wanted name
  mkdir -p "$STATE/$1/images"
  for wanted in "$STATE"/images/*; do
    name=$(basename "$wanted")
    ! cmp -s "$wanted" "$STATE/$1/images/$name" || continue
    in_node "$1" ctr --namespace k8s.io images import "$IMAGES/$name.tar" >/dev/null
    cp "$wanted" "$STATE/$1/images/"
  done
}

# A node that is off catches up when it boots.
import_everywhere() {
  local node job jobs=()
  for node in "${NODES[@]}"; do
    node_is_on "$node" || continue
    import_images "$node" &
    jobs+=($!)
  done
  for job in "${jobs[@]}"; do wait "$job"; done
}

image() {
  build_image "$@"
  import_everywhere
}

load() {
  [ -x "$REPO/bin/ordinal-proxy" ] || die "bin/ordinal-proxy is missing; run 'make build'"
  say "loading images"
  go build -C "$REPO" -ldflags='-s -w' -o "$LAB_DIR/csi-node-driver-registrar" ./sanity/lab/registrar
  build_image busybox
  build_image csi-ordinal "$REPO"/bin/ordinal-{proxy,controller}
  build_image tools "$REPO"/bin/{ordinal-mover,kubectl-ordinal} "$(command -v rsync)"
  build_image reference-driver "$REPO/bin/reference-driver"
  build_image registrar "$LAB_DIR/csi-node-driver-registrar"
  build_image sidecars "$LAB_DIR"/sidecars/csi-*
  # Debian's redis-server is this link. Its package adds only a service, which would start on the machine.
  ln -sf "$(command -v redis-check-rdb)" "$LAB_DIR/redis-server"
  build_image redis "$LAB_DIR/redis-server" "$(command -v redis-cli)"
  import_everywhere
}
