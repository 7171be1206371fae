#!/usr/bin/env bash
# The console's tests drive Chromium. This installs it where that needs no password, and otherwise
# names the command to run, before anything slow has started.
set -euo pipefail

if command -v chromium >/dev/null || command -v chromium-browser >/dev/null; then
  exit 0
fi

source "$(dirname "$0")/apt.sh"
require_apt "The console's tests need \`chromium\` on PATH." "The console's tests need Chromium." \
  chromium chromium

echo "Installing Chromium, which the console's tests drive."
"${as_root[@]}" apt-get update -qq
install_package chromium
