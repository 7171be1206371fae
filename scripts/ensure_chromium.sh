#!/usr/bin/env bash
# The console's tests drive Chromium. This installs it where that needs no password, and otherwise
# names the command to run, before anything slow has started.
set -euo pipefail

if command -v chromium >/dev/null || command -v chromium-browser >/dev/null; then
  exit 0
fi

if ! command -v apt-get >/dev/null; then
  echo "The console's tests need \`chromium\` on PATH. Install it with your package manager, such as:" >&2
  echo "  sudo dnf install chromium" >&2
  exit 1
fi

as_root=()
if [ "$(id -u)" != 0 ]; then
  if ! sudo --non-interactive true 2>/dev/null; then
    echo "The console's tests need Chromium. Install it with:" >&2
    echo "  sudo apt-get install chromium" >&2
    exit 1
  fi
  as_root=(sudo)
fi

echo "Installing Chromium, which the console's tests drive."
"${as_root[@]}" apt-get update -qq
"${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends chromium
