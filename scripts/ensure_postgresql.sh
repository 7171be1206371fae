#!/usr/bin/env bash
# The warehouse's tests start a PostgreSQL server of their own. This installs its programs where that
# needs no password, and otherwise names the command to run, before anything slow has started.
set -euo pipefail

# psql and pg_config also come without the server. scratch_postgres.py looks in the same folders.
IFS=: read -ra on_path <<<"$PATH"
for folder in "${on_path[@]}" "$(pg_config --bindir 2>/dev/null)" /usr/lib/postgresql/*/bin; do
  if [ -x "$folder/initdb" ] && [ -x "$folder/pg_ctl" ] && [ -x "$folder/postgres" ]; then
    exit 0
  fi
done

if ! command -v apt-get >/dev/null; then
  echo "The warehouse's tests need PostgreSQL's \`initdb\` on PATH. Install it with your package manager, such as:" >&2
  echo "  sudo dnf install postgresql-server" >&2
  exit 1
fi

as_root=()
if [ "$(id -u)" != 0 ]; then
  if ! sudo --non-interactive true 2>/dev/null; then
    echo "The warehouse's tests need the PostgreSQL server. Install it with:" >&2
    echo "  sudo apt-get install postgresql" >&2
    exit 1
  fi
  as_root=(sudo)
fi

install_package() {
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$1"
}

echo "Installing PostgreSQL, which the warehouse's tests start."
"${as_root[@]}" apt-get update -qq
install_package postgresql-common

# Without this setting, the package would leave a server of its own running at every boot.
setting=/etc/postgresql-common/createcluster.d/fleet-tests.conf
trap '"${as_root[@]}" rm -f "$setting"' EXIT
"${as_root[@]}" mkdir -p "$(dirname "$setting")"
echo "create_main_cluster = false" | "${as_root[@]}" tee "$setting" >/dev/null
install_package postgresql
