#!/usr/bin/env bash
# Installs servers from conda-forge where `npm run test:real` and `npm run test:servers` look for them.
set -uo pipefail
cache="${XDG_CACHE_HOME:-$HOME/.cache}/zod-test-servers"

# Each gets its own prefix. In a shared one, Ollama loads llama.cpp's libggml and crashes.
install() {
  local program=$1 package=$2
  if [ -x "$cache/$program/bin/$program" ] || command -v "$program" >/dev/null; then return; fi
  if ! command -v micromamba >/dev/null; then
    echo "!!! $program CANNOT BE INSTALLED: micromamba is not on PATH." >&2
  elif ! micromamba create -y -q -p "$cache/$program" --override-channels -c conda-forge "$package"; then
    rm -rf "${cache:?}/$program"
    echo "!!! $program CANNOT BE INSTALLED: micromamba failed." >&2
  fi
}

install llama-server 'llama.cpp=*=cpu*'
install ollama 'ollama=*=cpu*'
install ntfy ntfy
install mailpit mailpit
