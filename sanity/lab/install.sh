# shellcheck shell=bash
# Installs tools from Debian, conda-forge and Go modules. What is present is left alone.

HELM=kubernetes-helm=4.2.0
KUBERNETES=(kubernetes-server=1.34.3 kubernetes-client=1.34.3 "$HELM")
LINTER=golangci-lint=2.12.2

install_tools() {
  case $1 in
    lint)
      from_conda lint "$LINTER"
      from_conda workflows actionlint=1.7.12 shellcheck=0.11.0 # actionlint gives it the workflows' scripts
      ;;
    release) from_conda release "$HELM" syft=1.44.0 ;;
    last-release) build_last_release ;;
    test) from_debian rsync:rsync bindfs:bindfs ;;
    api)
      from_debian etcd:etcd-server rsync:rsync
      unpack_debian bin/promtool prometheus
      from_conda kubernetes "${KUBERNETES[@]}"
      ;;
    lab)
      check_machine
      from_debian etcd:etcd-server containerd:containerd runc:runc buildah:buildah ip:iproute2 nft:nftables \
        openssl:openssl pgrep:procps /usr/lib/cni/bridge:containernetworking-plugins busybox:busybox-static redis-check-rdb:redis-tools \
        rsync:rsync
      from_conda kubernetes "${KUBERNETES[@]}"
      build_tools "$HERE/sidecars"
      ;;
    postgresql) unpack_postgresql ;;
    bench)
      from_debian /usr/share/doc/liblua5.3-0:liblua5.3-0 /usr/share/doc/libopentracing-c-wrapper0:libopentracing-c-wrapper0 # HAProxy's
      from_debian rsync:rsync
      unpack_debian sbin/haproxy haproxy
      unpack_debian sbin/nginx nginx
      build_tools "$REPO/sanity/bench/etcd"
      ;;
    *) usage ;;
  esac
}

check_machine() {
  need_root
  for controller in "${CONTROLLERS[@]}"; do
    [ -e "/sys/fs/cgroup/$controller/tasks" ] ||
      die "the lab needs cgroup v1, and /sys/fs/cgroup/$controller is not mounted; boot with systemd.unified_cgroup_hierarchy=0"
  done
}

# from_debian PROGRAM_OR_PATH:PACKAGE...
from_debian() {
  local missing=() pair
  for pair in "$@"; do
    command -v "${pair%:*}" >/dev/null || [ -e "/${pair%:*}" ] || missing+=("${pair#*:}")
  done
  [ ${#missing[@]} -gt 0 ] || return 0
  if [ "$EUID" != 0 ] || ! command -v apt-get >/dev/null; then
    die "programs are missing; on Debian: sudo apt-get install ${missing[*]}"
  fi
  say "installing ${missing[*]}"
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# unpack_debian FOLDER/PROGRAM PACKAGE: takes one program from /usr, without installing the service that comes with it.
unpack_debian() {
  local program=${1#*/}
  [ ! -x "$LAB_DIR/debian/$program" ] && ! command -v "$program" >/dev/null || return 0
  command -v apt-get >/dev/null || die "$program is missing; it comes with $2"
  say "unpacking $program"
  mkdir -p "$LAB_DIR/debian"
  (
    cd "$LAB_DIR/debian"
    apt-get download -qq "$2" 2>/dev/null || { apt-get update -qq && apt-get download -qq "$2"; }
    dpkg-deb --fsys-tarfile "$2"_*.deb | tar -x --strip-components=3 "./usr/$1"
    rm "$2"_*.deb
  )
}

# unpack_postgresql: Debian's server and client, without the service. Only their libraries are installed.
unpack_postgresql() {
  local server libraries into=$LAB_DIR/postgresql
  [ ! -e "$into/installed" ] || return 0
  command -v apt-get >/dev/null || die "the PostgreSQL test needs Debian's packages"
  say "unpacking PostgreSQL"
  apt-get update -qq
  server=$(apt-cache depends postgresql | grep -o 'postgresql-[0-9]\+' | head -1)
  mapfile -t libraries < <(apt-cache depends --important "$server" "${server/-/-client-}" | grep -oP 'Depends: \Klib(?!llvm)\S+')
  DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends --no-upgrade "${libraries[@]}" >/dev/null
  mkdir -p "$into"
  (
    cd "$into"
    apt-get download -qq "$server" "${server/-/-client-}" 2>/dev/null
    for package in ./*.deb; do dpkg-deb --extract "$package" . && rm "$package"; done
    touch installed
  )
}

# from_conda FOLDER PACKAGE=VERSION...
from_conda() {
  local prefix=$LAB_DIR/$1 packages=("${@:2}")
  [ "$(cat "$prefix/installed" 2>/dev/null)" != "${packages[*]}" ] || return 0
  command -v micromamba >/dev/null || die "micromamba is missing; it is needed to install ${packages[*]} from conda-forge"
  [ -w "$LAB_DIR" ] || die "$LAB_DIR is not writable; set LAB_DIR to a folder of your own"
  say "installing ${packages[*]}"
  rm -rf "$prefix"
  micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "${packages[@]}"
  echo "${packages[*]}" >"$prefix/installed"
}

# build_tools MODULE_FOLDER: builds the tools that its go.mod names, into the folder of that name in LAB_DIR.
build_tools() {
  local want into=$LAB_DIR/${1##*/}
  want=$(cksum <"$1/go.mod")
  [ "$(cat "$into/installed" 2>/dev/null)" != "$want" ] || return 0
  say "building the upstream ${1##*/}, which takes minutes the first time"
  go build -C "$1" -ldflags='-s -w' -o "$into/" tool
  echo "$want" >"$into/installed"
}

# build_last_release: the plugin and the controller of the commit that sanity/compat names, for the test of upgrading.
build_last_release() {
  local commit into=$LAB_DIR/last-release
  commit=$(sed -n 's/^const lastRelease = "\(.*\)"$/\1/p' "$REPO/sanity/compat/main_test.go")
  [ "$(cat "$into/installed" 2>/dev/null)" != "$commit" ] || return 0
  rm -rf "$into"
  if ! git -C "$REPO" cat-file -e "$commit^{commit}" 2>/dev/null; then
    say "the git history lacks the last release, $commit, so the test of upgrading will fail; run git fetch --unshallow"
    return 0
  fi
  say "building the last release"
  mkdir -p "$into/source"
  git -C "$REPO" archive "$commit" | tar -x -C "$into/source"
  go build -C "$into/source" -buildvcs=false -ldflags='-s -w' -o "$into/" ./cmd/kubectl-ordinal ./cmd/ordinal-controller
  rm -rf "$into/source"
  echo "$commit" >"$into/installed"
}
