# The scripts that install a program for the tests source this file.

as_root=()

# Exits, naming the command to run, unless apt-get can be used without a password. Each of the first
# two arguments is a sentence that says what is needed: without apt-get, and with it.
require_apt() {
  local need_on_path=$1 need=$2 dnf_package=$3 apt_package=$4

  if ! command -v apt-get >/dev/null; then
    echo "$need_on_path Install it with your package manager, such as:" >&2
    echo "  sudo dnf install $dnf_package" >&2
    exit 1
  fi

  if [ "$(id -u)" != 0 ]; then
    if ! sudo --non-interactive true 2>/dev/null; then
      echo "$need Install it with:" >&2
      echo "  sudo apt-get install $apt_package" >&2
      exit 1
    fi
    as_root=(sudo)
  fi
}

install_package() {
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$1"
}
