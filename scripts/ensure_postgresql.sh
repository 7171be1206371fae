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

source "$(dirname "$0")/apt.sh"
require_apt "The warehouse's tests need PostgreSQL's \`initdb\` on PATH." \
  "The warehouse's tests need the PostgreSQL server." postgresql-server postgresql

echo "Installing PostgreSQL, which the warehouse's tests start."
"${as_root[@]}" apt-get update -qq
install_package postgresql-common

# Without this setting, the package would leave a server of its own running at every boot.
setting=/etc/postgresql-common/createcluster.d/fleet-tests.conf
trap '"${as_root[@]}" rm -f "$setting"' EXIT
"${as_root[@]}" mkdir -p "$(dirname "$setting")"
echo "create_main_cluster = false" | "${as_root[@]}" tee "$setting" >/dev/null
install_package postgresql
