#!/usr/bin/env bash
# Installs coding agents' own CLIs into .cache/agents, for the tests that run them.
# Usage: scripts/agents.sh [claude-code] [codex] [gemini] [opencode]. With no name, all four.
set -euo pipefail
cd "$(dirname "$0")/.."

(($#)) || set -- claude-code codex gemini opencode
packages=()
for name; do
    case $name in
    claude-code) packages+=(@anthropic-ai/claude-code@2.1.358) ;;
    codex) packages+=(@openai/codex@0.177.3) ;;
    gemini) packages+=(@google/gemini-cli@0.72.0) ;;
    opencode) packages+=(opencode-ai@1.19.5) ;;
    *) echo "There is no agent '$name'." >&2; exit 1 ;;
    esac
done
npm install --prefix "${CODING_AGENTS:-.cache/agents}" --save-exact --no-audit --no-fund \
    --no-update-notifier --loglevel error "${packages[@]}"
