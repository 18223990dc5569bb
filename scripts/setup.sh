# Sourced by the other scripts: goes to the checkout's root, and installs what they need.
# shellcheck shell=bash

cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit
target_dir=${CARGO_TARGET_DIR:-$PWD/target}

build_packages=(build-essential pkg-config libwebkit2gtk-4.1-dev libdbus-1-dev librsvg2-dev)
window_test_packages=(
  webkit2gtk-driver xvfb dbus openbox xsettingsd xdotool xclip imagemagick fonts-inter fonts-dejavu-core
  fonts-noto-cjk sqlite3-doc
)
server_test_packages=(
  git curl procps busybox-static podman runc containernetworking-plugins iptables postgresql
  caddy debootstrap rsync hugo python3-venv faketime
)

fail() {
  printf 'error: %s\nhint: %s\n' "$1" "$2" >&2
  exit 1
}

need_toolchains() {
  command -v cargo >/dev/null || fail "Rust is not installed" "Install it from https://rustup.rs"
  command -v npm >/dev/null || fail "Node.js is not installed" "Install it from https://nodejs.org"
  node -e 'const [major, minor] = process.versions.node.split(".").map(Number);
           process.exit(major > 20 || (major === 20 && minor >= 19) ? 0 : 1)' ||
    fail "Node.js $(node --version) is too old" "Install 20.19 or later from https://nodejs.org"
}

is_debian() {
  command -v apt-get >/dev/null && command -v dpkg-query >/dev/null
}

as_root() {
  if [ "$(id -u)" = 0 ]; then
    "$@"
  elif command -v sudo >/dev/null; then
    sudo "$@"
  else
    fail "Packages are missing, and there is no sudo to install them with" "As root, run: $*"
  fi
}

apt_install() {
  as_root env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -q --no-install-recommends -o DPkg::Lock::Timeout=300 "$@"
}

# Installs those of the given Debian packages that are missing.
install_packages() {
  local package missing=()
  for package; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] ||
      missing+=("$package")
  done
  [ ${#missing[@]} = 0 ] && return
  echo "Installing ${missing[*]}" >&2
  # One broken source need not stop us: the install fails if it matters.
  as_root apt-get update -q || true
  if [[ " ${missing[*]} " == *" postgresql "* ]] && ! command -v pg_lsclusters >/dev/null; then
    # Tests start a database of their own. This keeps the package from making a lasting one.
    apt_install postgresql-common
    as_root sed -i 's/^#* *create_main_cluster.*/create_main_cluster = false/' \
      /etc/postgresql-common/createcluster.conf
  fi
  apt_install "${missing[@]}"
  if [[ " ${missing[*]} " == *" podman "* ]] && [ -d /run/systemd/system ]; then
    as_root systemctl disable --now podman.socket podman.service podman-restart.service \
      podman-auto-update.timer || true
  fi
  if [[ " ${missing[*]} " == *" caddy "* ]] && [ -d /run/systemd/system ]; then
    as_root systemctl disable --now caddy.service || true
  fi
  if [[ " ${missing[*]} " == *" nginx "* ]] && [ -d /run/systemd/system ]; then
    as_root systemctl disable --now nginx.service || true
  fi
}

need_programs() {
  local program missing=()
  for program; do
    command -v "$program" >/dev/null || missing+=("$program")
  done
  [ ${#missing[@]} = 0 ] ||
    fail "These programs are missing: ${missing[*]}" "Install them with your system's package manager"
}

set_up_to_build() {
  need_toolchains
  if is_debian; then
    install_packages "${build_packages[@]}" "$@"
  elif [ "$(uname)" = Linux ]; then
    need_programs cc pkg-config
    pkg-config --exists webkit2gtk-4.1 dbus-1 ||
      fail "The development files of WebKitGTK 4.1 or D-Bus are missing" \
        "Install them with your system's package manager"
  fi
}

set_up_to_test() {
  set_up_to_build "${window_test_packages[@]}" "${server_test_packages[@]}"
  if ! is_debian; then
    need_programs WebKitWebDriver Xvfb dbus-daemon dbus-monitor openbox xsettingsd xdotool xclip import \
      git curl busybox podman runc initdb caddy python3
    [ -d /usr/share/doc/sqlite3 ] ||
      fail "/usr/share/doc/sqlite3 is missing" "Put SQLite's HTML documentation there"
  fi
  cargo fmt --version >/dev/null 2>&1 && cargo clippy --version >/dev/null 2>&1 ||
    rustup component add rustfmt clippy
  local tool=$target_dir/tools/schemathesis
  [ -x "$tool/bin/st" ] ||
    { python3 -m venv "$tool" && "$tool/bin/pip" install --quiet 'schemathesis==4.32.*'; }
  local package
  for package in ui tests/agent-client; do
    [ $package/node_modules/.package-lock.json -nt $package/package-lock.json ] ||
      npm --prefix $package ci --include=dev --no-audit --no-fund
  done
}
