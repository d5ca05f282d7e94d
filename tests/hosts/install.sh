#!/bin/sh
# Installs the agent hosts that the tests drive into the folder given: Node.js from conda-forge, and each
# host from its maker's npm package. Install scripts do not run, so the tests start the native programs.
set -eu
folder=$1

tools="nodejs=24 ripgrep"
hosts="@anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.3 @github/copilot@1.0.102"
hosts="$hosts @google/gemini-cli@0.72.0 opencode-ai@1.19.5"
[ "$(cat "$folder/installed" 2>/dev/null)" != "$tools $hosts" ] || exit 0

if ! command -v micromamba >/dev/null; then
    echo "Node.js is installed with micromamba, which is not on PATH: see https://mamba.readthedocs.io." >&2
    exit 1
fi
# shellcheck disable=SC2086
micromamba create --yes --quiet --prefix "$folder/conda" --override-channels --channel conda-forge $tools
# shellcheck disable=SC2086
PATH="$folder/conda/bin:$PATH" npm install --prefix "$folder" --save-exact --ignore-scripts --no-audit --no-fund $hosts
echo "$tools $hosts" >"$folder/installed"
